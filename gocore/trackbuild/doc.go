// Package trackbuild builds particle tracks from the output of a neural network.
//
// An edge classifier gives a graph of hits with a score for each edge. DWalk, Walkthrough,
// Components and JunctionRemoval turn such a graph into tracks, and each has a variant for a batch
// of events.
//
// An embedding network gives a point for each hit, and puts the hits of one particle close
// together. DBSCAN and Condense turn such points into tracks.
package trackbuild
