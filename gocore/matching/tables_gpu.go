package matching

import (
	"unsafe"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// packedTables is one block on a GPU, laid out as cuda/tracking/census.cuh describes.
type packedTables struct {
	block                        mem.Array
	particles, variables, tracks int
}

// The sizes of the rows, in words of 8 bytes.
const (
	particleWords = int(unsafe.Sizeof(cuda.ParticleRow{})) / 8
	trackWords    = int(unsafe.Sizeof(cuda.TrackRow{})) / 8
)

func (p packedTables) words() int {
	return p.particles*(particleWords+p.variables) + p.tracks*trackWords
}

// unpack downloads the tables.
func (p packedTables) unpack(c *engine.Call) (Particles, Tracks) {
	n := p.particles
	rows, means, judged := engine.Make[cuda.ParticleRow](c, n), engine.Make[float64](c, n*p.variables), engine.Make[cuda.TrackRow](c, p.tracks)
	c.Locate(p.block)
	from := p.block.Address()
	for _, part := range [][]byte{mem.AsBytes(rows), mem.AsBytes(means), mem.AsBytes(judged)} {
		c.Download(part, from)
		from += uintptr(len(part))
	}
	particles := newParticles(c, engine.Make[int64](c, n))
	for i, row := range rows {
		particles.ID[i], particles.Hits[i], particles.Tracks[i] = row.Id, row.Hits, row.Tracks
		particles.Target[i], particles.Listed[i] = row.IsTarget, row.Listed
	}
	for variable := range p.variables {
		particles.Variables = append(particles.Variables, means[variable*n:(variable+1)*n:(variable+1)*n])
	}
	tracks := roomForTracks(c, p.tracks)
	for _, row := range judged {
		tracks.add(int(row.Index), row.Hits, row.Particle, row.CommonHits, row.Matched != 0)
	}
	return particles, tracks
}
