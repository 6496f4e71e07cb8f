// Package defaults holds the one rule for zero values in the structs of options.
//
// A field that is left out of a struct literal gets its default. Go cannot tell such a field from a
// deliberate zero, so a struct in which some default is not zero has the field KeepZeros. If that is
// true, every field is taken as it stands. The functions that return the defaults set it, so a
// program can start from one of them and set any field to zero.
package defaults

import "reflect"

// Fill returns the options with the default in every field that was left out. Both arguments are
// structs with the field KeepZeros.
func Fill[Options any](given, defaults Options) Options {
	fields, usual := reflect.ValueOf(&given).Elem(), reflect.ValueOf(&defaults).Elem()
	if fields.FieldByName("KeepZeros").Bool() {
		return given
	}
	for i := range fields.NumField() {
		if fields.Field(i).IsZero() {
			fields.Field(i).Set(usual.Field(i))
		}
	}
	return given
}
