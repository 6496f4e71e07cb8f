package network

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// Model is the name of one of acorn's classes.
type Model string

const (
	// MetricLearning maps each hit to a point on a unit sphere.
	MetricLearning Model = "MetricLearning"
	// Filter scores an edge from the features of its two hits alone.
	Filter Model = "Filter"
	// InteractionGNN updates the hits and then the edges in each step, and scores an edge from both.
	InteractionGNN Model = "InteractionGNN"
	// InteractionGNN2 updates the edges and then the hits in each step, and scores an edge from itself.
	InteractionGNN2 Model = "InteractionGNN2"
)

const (
	// MaxWidth is the most outputs of a layer, and the most features of a hit.
	MaxWidth = 4096
	// MaxSteps is the most steps of message passing.
	MaxSteps = 256
	// MaxWeights is the most weights, where those that several steps share count once for each step.
	MaxWeights = 1 << 27
)

// Settings are what a checkpoint's hyperparameters say about inference. Widths, depths and batch
// normalisation follow from the weights. The JSON names are acorn's, where it has one. No field has a
// default, and a model ignores the fields that are not meant for it.
type Settings struct {
	Model Model `json:"model"`
	// NodeFeatures names the columns that the network reads, without acorn's prefix "hit_". Each is
	// divided by its entry of NodeScales, if it has one.
	NodeFeatures []string  `json:"node_features"`
	NodeScales   []float64 `json:"node_scales,omitempty"`
	// HiddenActivation follows every layer but the last of each multilayer perceptron. It is ELU,
	// GELU, LeakyReLU, ReLU, SiLU, Sigmoid or Tanh.
	HiddenActivation string `json:"hidden_activation"`
	// LayerNorm normalises the hidden layers. MetricLearning always does.
	LayerNorm bool `json:"layernorm,omitempty"`
	// Undirected makes an InteractionGNN run on both directions of each edge. For MetricLearning it
	// says that the classifier after it was trained on one direction of each edge, and not on both.
	Undirected bool `json:"undirected,omitempty"`

	// The next five are for both kinds of InteractionGNN.

	// Steps is the number of steps of message passing.
	Steps int `json:"n_graph_iters,omitempty"`
	// OutputActivation follows the last layer of the encoders, the steps and the decoder. It may be empty.
	OutputActivation string `json:"output_activation,omitempty"`
	// Aggregations are the ways to combine a hit's edges: sum, mean, max, min or std.
	Aggregations []string `json:"aggregation,omitempty"`
	// SharedNodeNetwork and SharedEdgeNetwork say that all steps use the same weights.
	SharedNodeNetwork bool `json:"node_net_recurrent,omitempty"`
	SharedEdgeNetwork bool `json:"edge_net_recurrent,omitempty"`

	// The rest are for InteractionGNN2.

	// EdgeFeatures are any of dr, dphi, dz, deta, phislope and rphislope. Without them, an edge is
	// encoded from its two hits.
	EdgeFeatures []string `json:"edge_features,omitempty"`
	// Concat gives each step the encoders' outputs too.
	Concat bool `json:"concat,omitempty"`
	// SeparateMessages keeps a hit's arriving and leaving edges apart. Otherwise they are added.
	SeparateMessages bool `json:"in_out_diff_agg,omitempty"`
	// FinalActivation comes before the sigmoid that makes the score. It may be empty.
	FinalActivation string `json:"edge_output_transform_final_activation,omitempty"`
	// EndCapRule applies to networks of twelve features. Where the column region is 2 or 6, a hit's
	// first four features replace those of its two clusters.
	EndCapRule bool `json:"end_cap_rule,omitempty"`
}

const regionColumn = "region"

var (
	activations = map[string]cuda.Activation{
		"ELU": cuda.ActivationElu, "GELU": cuda.ActivationGelu, "LeakyReLU": cuda.ActivationLeakyRelu, "ReLU": cuda.ActivationRelu,
		"SiLU": cuda.ActivationSilu, "Sigmoid": cuda.ActivationSigmoid, "Tanh": cuda.ActivationTanh,
	}
	aggregations = map[string]cuda.Aggregation{
		"sum": cuda.AggregationSum, "mean": cuda.AggregationMean, "max": cuda.AggregationMax, "min": cuda.AggregationMin,
		"std": cuda.AggregationStd,
	}
	edgeFeatures = map[string]cuda.EdgeFeature{
		"dr": cuda.EdgeFeatureDr, "dphi": cuda.EdgeFeatureDphi, "dz": cuda.EdgeFeatureDz, "deta": cuda.EdgeFeatureDeta,
		"phislope": cuda.EdgeFeaturePhislope, "rphislope": cuda.EdgeFeatureRphislope,
	}
)

func (s Settings) clone() Settings {
	s.NodeFeatures, s.NodeScales = slices.Clone(s.NodeFeatures), slices.Clone(s.NodeScales)
	s.Aggregations, s.EdgeFeatures = slices.Clone(s.Aggregations), slices.Clone(s.EdgeFeatures)
	return s
}

func (s Settings) check() error {
	passesMessages := s.Model == InteractionGNN || s.Model == InteractionGNN2
	switch {
	case models[s.Model] == nil:
		return checkChoices("the model", models, s.Model)
	case len(s.NodeFeatures) < 1 || len(s.NodeFeatures) > MaxWidth:
		return fault.Value("node_features has %d names, but must have 1 to %d", len(s.NodeFeatures), MaxWidth)
	case s.Steps < 0 || s.Steps > MaxSteps:
		return fault.Value("n_graph_iters is %d, but must be between 0 and %d", s.Steps, MaxSteps)
	case passesMessages && (len(s.Aggregations) < 1 || len(s.Aggregations) > len(cuda.MessageArgs{}.Kinds)):
		return fault.Value("aggregation has %d names, but must have 1 to %d", len(s.Aggregations), len(cuda.MessageArgs{}.Kinds))
	case len(s.EdgeFeatures) > len(cuda.EdgeFeatureArgs{}.Features):
		return fault.Value("edge_features has %d names, and the limit is %d", len(s.EdgeFeatures), len(cuda.EdgeFeatureArgs{}.Features))
	}
	for i, name := range s.NodeFeatures {
		if slices.Index(s.NodeFeatures, name) < i {
			return fault.Value("node_features names %q twice", name)
		}
	}
	for i, scale := range s.NodeScales {
		if narrow := float64(float32(scale)); narrow == 0 || math.IsNaN(narrow) || math.IsInf(narrow, 0) {
			return fault.Value("node_scales[%d] is %v, but must be finite and not 0", i, scale)
		}
	}
	for _, err := range []error{
		checkChoices("hidden_activation", activations, s.HiddenActivation),
		checkActivationOrNone("output_activation", s.OutputActivation),
		checkActivationOrNone("edge_output_transform_final_activation", s.FinalActivation),
		checkChoices("aggregation", aggregations, s.Aggregations...),
		checkChoices("a name in edge_features", edgeFeatures, s.EdgeFeatures...),
	} {
		if err != nil {
			return err
		}
	}
	return nil
}

func checkActivationOrNone(setting, name string) error {
	if name == "" {
		return nil
	}
	return checkChoices(setting, activations, name)
}

func checkChoices[Name ~string, Value any](setting string, known map[Name]Value, chosen ...Name) error {
	for _, name := range chosen {
		if _, isKnown := known[name]; isKnown {
			continue
		}
		var names []string
		for _, each := range slices.Sorted(maps.Keys(known)) {
			names = append(names, string(each))
		}
		return fault.Value("%s is %q, but trackgraph can run only %s", setting, name, strings.Join(names, ", "))
	}
	return nil
}

// scale returns the number by which a column is divided.
func (s Settings) scale(column string) float64 {
	if i := slices.Index(s.NodeFeatures, column); i >= 0 && i < len(s.NodeScales) {
		return s.NodeScales[i]
	}
	return 1
}

func (s Settings) readsRegion() bool {
	return s.Model == InteractionGNN2 && s.EndCapRule && len(s.NodeFeatures) == 12
}

// ways is the number of directions in which each edge is run.
func (s Settings) ways() int {
	if s.Model == InteractionGNN && s.Undirected {
		return 2
	}
	return 1
}

// geometryColumns returns "r", "phi", "z" and "eta", with "" for those that no edge feature needs.
func (s Settings) geometryColumns() (names [4]string) {
	if s.Model != InteractionGNN2 {
		return names
	}
	for i, name := range [...]string{"r", "phi", "z", "eta"} {
		for _, feature := range s.EdgeFeatures {
			if feature == "d"+name || strings.HasSuffix(feature, "slope") && i < 2 {
				names[i] = name
			}
		}
	}
	return names
}
