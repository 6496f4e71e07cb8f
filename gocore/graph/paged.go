package graph

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/gpu"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/pager"
)

// Transfers says how a call on a paged graph got its edges.
type Transfers struct {
	// ResidentShare is the part of the edges that the GPU holds, from 0 to 1.
	ResidentShare float64
	// Bytes is the size of the graph's data that crossed to the GPU during the call.
	Bytes int
	// Iterations counts the algorithm's steps, for each of which edges are fetched anew.
	Iterations int
}

// Paged reports whether the graph's edges are fetched from the host on demand. See ToWithin.
func (g *Graph) Paged() bool { return g.paged != nil }

// ResidentShare returns the part of the edges that is on the graph's device.
func (g *Graph) ResidentShare() float64 {
	if g.paged == nil {
		return 1
	}
	return g.paged.ResidentShare()
}

// paged is what a paged graph adds to its base, which is on the host. Only the holder of a lease
// may change it.
type paged struct {
	*pager.Pager
	parent  *Graph // whose pager a view uses
	out, in pager.Rows
	// degreeSums are each direction's running sums of degrees, once they have been needed.
	degreeSums map[Direction]*pager.Column
	owned      []*pager.Column
}

func (p *paged) column(a mem.Array) *pager.Column {
	p.owned = append(p.owned, p.Column(a))
	return p.owned[len(p.owned)-1]
}

func (p *paged) rows(r rows) pager.Rows {
	return pager.Rows{Offsets: p.column(r.offsets), Targets: p.column(r.targets), Weights: p.column(r.weights), Mask: p.column(r.mask)}
}

func (p *paged) close() {
	for _, column := range p.owned {
		column.Close()
	}
	if p.parent != nil {
		p.parent.release()
	} else {
		p.Close()
	}
}

// shape leaves room for the hungriest algorithm. PageRank takes a list and five float64 for each
// vertex, and SSSP a frontier and four 32-bit words.
func (r rows) shape() pager.Shape {
	const arrays = 12
	n, list := r.vertices(), pieceSize*r.pieces()
	return pager.Shape{
		Vertices: n, Arcs: r.arcs(), WeightSize: r.weights.Type().Size(),
		Workspace: max(list+40*n, 2*list+16*n) + arrays*pager.Alignment,
		Results:   gpu.BlockSize(8*n) + 2*gpu.BlockSize(4*n),
	}
}

// page returns a paged graph over g's rows, or over a copy if they are not on the host.
func (g *Graph) page(c *engine.Call, limit int) (*Graph, error) {
	p, err := pager.New(c, g.out.shape(), limit)
	if err != nil {
		return nil, err
	}
	host := g
	switch {
	case g.paged != nil:
		host = g.base
	case g.out.offsets.GPU() != nil:
		if host, err = engine.Within(c, func(c *engine.Call) (*Graph, error) {
			c.Admit(g.out.offsets)
			return g.copyHere(c)
		}); err != nil {
			return nil, err
		}
		defer host.Close()
	}
	result := host.sharing()
	result.paged = &paged{Pager: p}
	filled := false
	defer func() {
		// A lack of host memory ends the call by a panic.
		if !filled {
			result.Close()
		}
	}()
	result.paged.out = result.paged.rows(host.out)
	l, err := result.lease(c)
	if err != nil {
		return nil, err
	}
	defer l.Close()
	l.Hold(result.paged.out)
	if c.Drain(); c.Err() != nil {
		return nil, c.Err()
	}
	c.Keep(p.Memory())
	filled = true
	return result, nil
}

// pageView returns a paged graph over a view of g's base, which shares g's GPU memory.
func (g *Graph) pageView(view *Graph) *Graph {
	g.users.Add(1)
	result := view.sharing()
	result.paged = &paged{Pager: g.paged.Pager, parent: g, out: g.paged.out}
	result.paged.out.Mask = result.paged.column(view.out.mask)
	return result
}

// lease is a call's hold on a paged graph.
type lease struct {
	*pager.Lease
	call  *engine.Call
	graph *Graph
}

func (g *Graph) lease(c *engine.Call) (*lease, error) {
	l, err := g.paged.Lease(c)
	return &lease{l, c, g}, err
}

// hold brings one direction's rows into the static region, and returns their shape.
func (l *lease) hold(direction Direction, weighted bool) cuda.Rows {
	p := l.graph.paged
	held := p.out
	if direction == In && l.graph.directed {
		if in := l.graph.incoming(l.call); l.call.Err() != nil {
			return cuda.Rows{}
		} else if p.in.Offsets == nil {
			p.in = p.rows(in)
		}
		held = p.in
	}
	if !weighted {
		held.Weights = nil
	}
	return l.Hold(held)
}

// degreeSums returns offsets on the GPU whose differences are the degrees.
func (l *lease) degreeSums(direction Direction) mem.Array {
	c, g, p := l.call, l.graph, l.graph.paged
	if !g.directed {
		direction = Out
	}
	if direction == Out && !g.out.mask.Present() && !g.out.loops.Present() {
		return l.Offsets(p.out.Offsets)
	}
	if p.degreeSums[direction] == nil {
		sums, err := engine.OnHost(c, func(host *engine.Call) (mem.Array, error) {
			if direction == In {
				return g.out.onHost(host).inDegreeSums(host), nil
			}
			sums := host.Filled(mem.Int64, g.NumVertices()+1, 0)
			newQuery(host, g.base, Vertices{}, Out).answerOnCPU(host, mem.Slice[int64](sums), nil)
			accumulate(mem.Slice[int64](sums))
			return sums, nil
		})
		if c.Fail(err); err != nil {
			return mem.Array{}
		}
		if p.degreeSums == nil {
			p.degreeSums = map[Direction]*pager.Column{}
		}
		p.degreeSums[direction] = p.column(sums)
	}
	return l.Offsets(p.degreeSums[direction])
}

// transfers returns nil for a call that is not paged.
func (l *lease) transfers() *Transfers {
	if l == nil {
		return nil
	}
	return &Transfers{l.ResidentShare(), l.Bytes, l.Iterations}
}
