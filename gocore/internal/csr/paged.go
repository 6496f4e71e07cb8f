package csr

import (
	"unsafe"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/gpu"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/pager"
)

// Paged reports whether the graph's edges are fetched from the host on demand.
func (s *Store) Paged() bool { return s.paged != nil }

// ResidentShare returns the part of the edges that is on the graph's device.
func (s *Store) ResidentShare() float64 {
	if s.paged == nil {
		return 1
	}
	return s.paged.UsualShare()
}

// paged is what a paged graph adds to its base, which is on the host. Only a call that has leased
// the pager may change it.
type paged struct {
	*pager.Pager
	parent  *Store // whose pager a view uses
	columns map[mem.Array]*pager.Column
	// degreeSums are the running sums of the degrees out and in, once they have been needed.
	degreeSums [2]mem.Array
}

// column returns the pager's handle on an array that lives as long as the graph, or nil for an
// absent one. A view shares its parent's, so that it finds their fragments already on the GPU.
func (p *paged) column(a mem.Array) *pager.Column {
	if a = a.Borrowed(); !a.Present() {
		return nil
	}
	for owner := p; ; owner = owner.parent.paged {
		if column := owner.columns[a]; column != nil {
			return column
		}
		if owner.parent == nil {
			break
		}
	}
	p.columns[a] = pager.NewColumn(a)
	return p.columns[a]
}

func (p *paged) rows(r Rows) pager.Rows {
	return pager.Rows{Offsets: p.column(r.Offsets), Targets: p.column(r.Targets), Weights: p.column(r.Weights), Mask: p.column(r.Mask)}
}

func (p *paged) close() {
	for _, column := range p.columns {
		column.Close()
	}
	if p.parent != nil {
		p.parent.release()
	} else {
		p.Close()
	}
}

const pieceSize = int(unsafe.Sizeof(cuda.Piece{}))

// shape sets aside the usual workspace, which is a list of all rows and 40 bytes for each vertex, or
// two lists and 16 bytes. A call that takes more leaves fewer arcs resident while it runs.
func (r Rows) shape() pager.Shape {
	const arrays = 12
	n, list := r.Vertices(), pieceSize*r.pieces()
	return pager.Shape{
		Vertices: n, Arcs: r.Arcs(), WeightSize: r.Weights.Type().Size(),
		Workspace: max(list+40*n, 2*list+16*n) + arrays*pager.Alignment,
		Results:   gpu.BlockSize(8*n) + 2*gpu.BlockSize(4*n),
	}
}

// Page returns a paged graph over the same rows, or over a copy if they are not on the host.
func (s *Store) Page(c *engine.Call, limit int) *Store {
	p, err := pager.New(c, s.out.shape(), limit)
	if c.Fail(err); err != nil {
		return nil
	}
	host := s
	switch {
	case s.paged != nil:
		host = s.base
	case s.out.Offsets.GPU() != nil:
		host, err = engine.Within(c, func(c *engine.Call) (*Store, error) {
			c.Admit(s.out.Offsets)
			return s.copyHere(c), nil
		})
		if c.Fail(err); err != nil {
			return nil
		}
		defer host.Close()
	}
	result := host.sharing()
	result.paged = &paged{Pager: p, columns: map[mem.Array]*pager.Column{}}
	filled := false
	defer func() {
		// This is deferred because a lack of host memory ends the call by a panic.
		if !filled {
			result.Close()
		}
	}()
	lease, err := p.Lease(c)
	if err != nil {
		return nil
	}
	defer lease.Close()
	lease.Hold(result.paged.rows(host.out))
	if c.Drain(); c.Err() != nil {
		return nil
	}
	c.Keep(p.Memory())
	filled = true
	return result
}

// pagedView makes a view of s's base on the host, and returns it paged within s's GPU memory.
func (s *Store) pagedView(c *engine.Call, ofBase func() *Store) *Store {
	c.StayOnHost()
	view := ofBase()
	if view == nil {
		return nil
	}
	defer view.Close()
	s.users.Add(1)
	result := view.sharing()
	result.paged = &paged{Pager: s.paged.Pager, parent: s, columns: map[mem.Array]*pager.Column{}}
	return result
}
