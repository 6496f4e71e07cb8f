package trackfit

import "math"

type vector struct{ x, y, z float64 }

// across is the squared distance between two points, seen along z.
func across(a, b vector) float64 { return (a.x-b.x)*(a.x-b.x) + (a.y-b.y)*(a.y-b.y) }

// helix winds around an axis along z. No formula divides by a small curvature, so that a straight
// line is an ordinary case.
type helix struct {
	start          vector
	cosPhi, sinPhi float64
	curvature      float64 // positive if it turns left
	slope          float64 // dz / d(transverse arc)
}

// approach is the place on a helix's circle that is nearest to a point.
type approach struct {
	arc            float64
	offset         float64 // of the point, to the left
	cosPhi, sinPhi float64
}

func (h helix) approach(point vector) approach {
	dx, dy := point.x-h.start.x, point.y-h.start.y
	ahead, left := dx*h.cosPhi+dy*h.sinPhi, dy*h.cosPhi-dx*h.sinPhi
	// Seen from the centre, and in units of the radius, the point lies at this angle from the start.
	sine, cosine := h.curvature*ahead, 1-h.curvature*left
	norm, arc := math.Sqrt(sine*sine+cosine*cosine), ahead
	if h.curvature != 0 {
		arc = math.Atan2(sine, cosine) / h.curvature
	}
	return approach{
		arc, (2*left - h.curvature*(ahead*ahead+left*left)) / (1 + norm),
		(h.cosPhi*cosine - h.sinPhi*sine) / norm, (h.sinPhi*cosine + h.cosPhi*sine) / norm,
	}
}

// circleThrough starts at a, and passes b and then c. Inverted around a, the circle is a straight
// line through the images of b and c, which is parallel to the tangent at a.
func circleThrough(a, b, c vector) helix {
	toB, toC := across(a, b), across(a, c)
	bx, by, cx, cy := b.x-a.x, b.y-a.y, c.x-a.x, c.y-a.y
	tx, ty := bx*toC-cx*toB, by*toC-cy*toB
	norm := math.Sqrt(tx*tx + ty*ty)
	return helix{a, tx / norm, ty / norm, 2 * (bx*cy - by*cx) / norm, 0}
}
