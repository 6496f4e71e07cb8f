package trackbuild

import (
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/spatial"
	"github.com/trackgraph/trackgraph/gocore/internal/unionfind"
)

// role says what DBSCAN makes of a point.
type role uint8

const (
	core          role = iota
	hasNeighbours      // but too few to be a core point
	alone
)

// searchesInPiece is the number of searches that a thread takes at a time.
const searchesInPiece = 16

func (d dbscan) onCPU(c *engine.Call, searchers []spatial.Searcher, clusters []int32) {
	roles := engine.Temporary[role](c, len(clusters))
	if d.minSamples > 1 {
		d.findRoles(c, searchers, roles)
	}
	forest := unionfind.Forest(engine.Temporary[int32](c, len(clusters)))
	for point := range forest {
		forest[point] = int32(point)
	}
	joinCorePoints(c, searchers, roles, forest)
	forest.Flatten(0, len(forest))

	c.For(len(clusters), searchesInPiece, func(worker, first, limit int) {
		s, cluster := &searchers[worker], uint32(0)
		walk := spatial.Walk{Visit: func(neighbour int32) bool {
			if roles[neighbour] == core {
				cluster = min(cluster, uint32(forest[neighbour]))
			}
			return true
		}}
		for turn := first; turn < limit; turn++ {
			point := s.QueryAt(turn)
			switch cluster = ^uint32(0); roles[point] { // Those are the bits of none.
			case core:
				cluster = uint32(forest[point])
			case hasNeighbours:
				s.Each(point, walk)
			}
			clusters[point] = int32(cluster)
		}
	})
}

// findRoles counts each point's neighbours, but only until it has enough.
func (d dbscan) findRoles(c *engine.Call, searchers []spatial.Searcher, roles []role) {
	c.For(len(roles), searchesInPiece, func(worker, first, limit int) {
		s, samples := &searchers[worker], 0
		walk := spatial.Walk{NearestFirst: true, Visit: func(int32) bool {
			samples++
			return samples < d.minSamples
		}}
		for turn := first; turn < limit; turn++ {
			point := s.QueryAt(turn)
			samples = 1
			switch s.Each(point, walk); {
			case samples == 1:
				roles[point] = alone
			case samples < d.minSamples:
				roles[point] = hasNeighbours
			}
		}
	})
}

// joinCorePoints unites each core point with its core neighbours at later places in the tree.
func joinCorePoints(c *engine.Call, searchers []spatial.Searcher, roles []role, forest unionfind.Forest) {
	unfinished := engine.Temporary[bool](c, len(roles)) // by place
	// boxRoots is nil in the first pass. Then it holds the root that all core points of a box have in
	// common. That is several if they differ, and none if the box has no core point.
	var boxRoots [][]int32
	pass := func(worker, first, limit int) {
		s, point, joins := &searchers[worker], int32(0), 0
		walk := spatial.Walk{Visit: func(neighbour int32) bool {
			if roles[neighbour] == core {
				forest.Unite(point, neighbour)
				joins++
			}
			return boxRoots != nil || joins < cuda.DbscanFirstJoins
		}}
		if boxRoots != nil {
			walk.Skips = func(level, box int) bool {
				root := boxRoots[level][box]
				return root == none || root != several && forest.Root(root) == forest.Root(point)
			}
		}
		for place := first; place < limit; place++ {
			if point = s.QueryAt(place); roles[point] == core && (boxRoots == nil || unfinished[place]) {
				joins, walk.FirstPlace = 0, place+1
				unfinished[place] = !s.Each(point, walk)
			}
		}
	}
	if c.For(len(roles), searchesInPiece, pass); !slices.Contains(unfinished, true) {
		return
	}
	rootOf := func(point int32) int32 {
		if roles[point] != core {
			return none
		}
		return forest.Root(point)
	}
	boxRoots = searchers[0].Tree.Summarise(c, rootOf, func(a, b int32) int32 {
		if b == none {
			return a
		}
		return joined(a, b)
	})
	c.For(len(roles), searchesInPiece, pass)
}
