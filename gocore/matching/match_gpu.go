package matching

import (
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/track"
)

func isPresent(a array.Array) bool { return a.Type() != array.Absent }

// suitsGPU reports whether the kernels can answer. Arrays of the wrong type or length go to the CPU
// too, because its form says what is wrong with them.
func suitsGPU(truth Truth, options Options) bool {
	hits, list, measured := truth.ParticleID.Len(), truth.Particles, truth.Measurements
	isMask := func(a array.Array) bool { return !isPresent(a) || a.Type() == array.Bool }
	areIDs := func(a array.Array, count int) bool {
		return !isPresent(a) || mem.Array(a).Type().IsInteger() && a.Len() == count
	}

	suits := hits > 0 && !isPresent(truth.HitIDs) && isMask(truth.Target) && isMask(list.Target) &&
		len(truth.Variables) <= cuda.MaxVariables && !slices.ContainsFunc(truth.Variables, func(v Variable) bool { return v.IsAngle }) &&
		areIDs(list.ID, list.ID.Len()) && (!isPresent(list.Target) || areIDs(list.ID, list.Target.Len()))
	mentions := hits + max(list.ID.Len(), list.Target.Len())
	if options.Counting == CountACTS {
		contributions := measured.ID.Len()
		suits = suits && areIDs(measured.First, hits) && areIDs(measured.Second, hits) &&
			isPresent(measured.ID) == isPresent(measured.ParticleID) && areIDs(measured.ID, contributions) && areIDs(measured.ParticleID, contributions)
		mentions += measured.Second.Len() + contributions
	}
	return suits && mentions <= engine.MaxLength
}

// judgeOnGPU returns nil if a kernel gave the input back.
func judgeOnGPU(c *engine.Call, tracks track.Tracks, truth Truth, options Options) *Judgement {
	in := upload(c, tracks, truth, options)
	counts, sizes, ok := Counts{}, cuda.TableSizes{}, true
	var plain Counts
	if options.Counting != CountTrackgraph && isPresent(truth.Weight) {
		// The TrackML score has one definition, whoever counts the rest. This launch comes first,
		// because the next one overwrites its tables.
		plain, _, ok = in.withTruthOnly().match(c, DefaultOptions())
	}
	switch {
	case !ok:
	case options.Counting == CountACTS:
		counts, sizes, ok = in.matchAsACTS(c, truth.Measurements, options)
	default:
		counts, sizes, ok = in.match(c, options)
	}
	if !ok {
		return nil
	}
	if counts.Counting = options.Counting; options.Counting != CountTrackgraph {
		counts.ScoredWeight, counts.TotalWeight = plain.ScoredWeight, plain.TotalWeight
	}
	tables := packedTables{particles: int(sizes.Particles), variables: in.room.variables, tracks: int(sizes.Tracks)}
	tables.block = c.Keep(c.Shrink(in.room.block, tables.words()))
	return &Judgement{onGPU: tables, onHost: Report{Counts: counts}}
}

// match runs cuda/tracking/matching.cu, and returns false if the kernel gave the input back.
func (in gpuInput) match(c *engine.Call, options Options) (Counts, cuda.TableSizes, bool) {
	hits, entries := int(in.census.HitCount), int(in.tracks.EntryCount)
	args := cuda.MatchArgs{
		Grid: c.Link(), Tracks: in.tracks, Census: in.census, Rules: options.kernelRules(), Weight: in.weight,
		Scored: engine.Scratch[uint8](c, hits), EntryOwners: engine.Scratch[int32](c, entries),
	}
	if options.Counting == CountAcorn {
		args.Census.NoiseIsParticle = true
		args.FirstEntries, args.Leftovers = engine.Scratch[uint32](c, hits), engine.Scratch[cuda.Leftovers](c, hits)
	}
	engine.Launch(c, cuda.MatchTracks, max(hits, entries), args)
	report, outcome := engine.Await[cuda.MatchReport](c)
	counts := countsOf(report.Totals.Counts, report.Sizes)
	counts.ScoredWeight, counts.TotalWeight = report.Totals.ScoredWeight, report.Totals.TotalWeight
	return counts, report.Sizes, outcome == cuda.OutcomeDone
}

// matchAsACTS does the same with cuda/tracking/acts_matching.cu.
func (in gpuInput) matchAsACTS(c *engine.Call, measured Measurements, options Options) (Counts, cuda.TableSizes, bool) {
	hits, ballots := int(in.census.HitCount), int(in.tracks.EntryCount)*(1+engine.One(isPresent(measured.Second)))
	mentions := hits + measured.Second.Len() + measured.ID.Len()
	engine.Launch(c, cuda.MatchTracksAsActs, max(hits, ballots), cuda.ActsMatchArgs{
		Grid: c.Link(), Tracks: in.tracks, Census: in.census, Rules: options.kernelRules(),
		FirstIds:           uploadIDs(c, "Measurements.First", measured.First),
		SecondIds:          uploadIDs(c, "Measurements.Second", measured.Second),
		ContributedIds:     uploadIDs(c, "Measurements.ID", measured.ID),
		Measurements:       emptyIDTable(c, mentions),
		FirstContributions: engine.Scratch[int32](c, mentions),
		Contributions:      engine.Scratch[cuda.Contribution](c, max(hits, measured.ID.Len())),
		Ballots:            engine.Scratch[int32](c, ballots),
	})
	report, outcome := engine.Await[cuda.ActsReport](c)
	totals := report.Totals
	counts := countsOf(totals.Counts, report.Sizes)
	counts.ACTS = ACTSCounts{
		UnknownTracks: int(totals.UnknownTracks), TargetTracks: int(totals.TargetTracks),
		FakeTargets: int(totals.FakeTargets), DuplicatedTargets: int(totals.DuplicatedTargets),
	}
	return counts, report.Sizes, outcome == cuda.OutcomeDone
}

func countsOf(found cuda.MatchCounts, sizes cuda.TableSizes) Counts {
	return Counts{
		Targets: int(found.Targets), Reconstructed: int(found.Reconstructed), Duplicates: int(found.Duplicates),
		Tracks: int(sizes.Tracks), Matched: int(found.Matched),
	}
}

func (o Options) kernelRules() cuda.MatchRules {
	return cuda.MatchRules{
		Fraction: o.Fraction, MinHits: int32(min(o.MinHits, engine.MaxLength)), NeedsMajority: o.Counting == CountTrackgraph,
		MatchesByPurity: o.Style != TwoWay, ReconstructsByPurity: o.Style != OneWay, ReconstructsByCompleteness: o.Style != ATLAS,
	}
}
