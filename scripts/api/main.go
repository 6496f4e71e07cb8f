// Command api prints the public Go interface, with a line for each thing that a program can rely on.
// `make api` records it in api/go.txt, and `make lint` compares the two.
package main

import (
	"fmt"
	"go/types"
	"log"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, "./gocore/...")
	if err != nil {
		log.Fatal(err)
	}
	if packages.PrintErrors(loaded) > 0 {
		log.Fatal("the packages do not compile")
	}
	var lines []string
	for _, p := range loaded {
		if strings.Contains(p.PkgPath, "/internal/") {
			continue
		}
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				for _, fact := range describe(object) {
					lines = append(lines, p.Name+"."+name+fact)
				}
			}
		}
	}
	slices.Sort(lines)
	fmt.Println(strings.Join(lines, "\n"))
}

// describe returns what follows an object's name on each of its lines.
func describe(object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf(" const %s = %s", spell(object.Type()), object.Val().ExactString())}
	case *types.Var:
		return []string{" var " + spell(object.Type())}
	case *types.TypeName:
		return describeType(object.Type())
	default:
		return []string{" " + spell(object.Type())}
	}
}

func describeType(t types.Type) []string {
	var facts []string
	switch underlying := t.Underlying().(type) {
	case *types.Struct:
		facts = append(facts, " type struct")
		for field := range underlying.Fields() {
			if field.Exported() {
				facts = append(facts, fmt.Sprintf(".%s field %s", field.Name(), spell(field.Type())))
			}
		}
	case *types.Interface:
		// A new method breaks those who implement an interface, so they are all on one line.
		return []string{" type interface{" + strings.Join(elements(underlying), "; ") + "}"}
	default:
		facts = append(facts, " type "+spell(underlying))
	}
	ofValue := types.NewMethodSet(t)
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if f := method.Obj(); f.Exported() {
			kind := "method"
			if ofValue.Lookup(f.Pkg(), f.Name()) == nil {
				kind = "pointer method"
			}
			facts = append(facts, fmt.Sprintf(".%s %s %s", f.Name(), kind, spell(f.Type())))
		}
	}
	return facts
}

// elements returns an interface's exported methods, whether it has others, and the types it allows.
func elements(i *types.Interface) []string {
	var found []string
	for method := range i.Methods() {
		if method.Exported() {
			found = append(found, method.Name()+" "+spell(method.Type()))
		} else if !slices.Contains(found, "unexported methods") {
			found = append(found, "unexported methods")
		}
	}
	if allowed := terms(i); len(allowed) > 0 {
		found = append(found, strings.Join(allowed, " | "))
	}
	return found
}

// terms returns the types that a constraint allows, through any that it embeds.
func terms(t types.Type) []string {
	var found []string
	switch underlying := t.Underlying().(type) {
	case *types.Interface:
		for embedded := range underlying.EmbeddedTypes() {
			found = append(found, terms(embedded)...)
		}
	case *types.Union:
		for term := range underlying.Terms() {
			if term.Tilde() {
				found = append(found, "~"+spell(term.Type()))
			} else {
				found = append(found, terms(term.Type())...)
			}
		}
	default:
		found = append(found, spell(t))
	}
	return found
}

func spell(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }
