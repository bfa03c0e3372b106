"""C99 that needs no header and no library."""

from cutplane.export.shared import check_polytope, quoted
from cutplane.region.polytope import Polytope

TEMPLATE = """\
/* A convex region, A x <= b, learned by cutplane.
{legend} */

#define CUTPLANE_FEATURES {features}
#define CUTPLANE_FACETS {facets}

/* Each row is a facet's normal, and then its bound. */
static const double cutplane_facets[CUTPLANE_FACETS][CUTPLANE_FEATURES + 1] = {{
{rows}}};

int cutplane_contains(const double *x);

/* 1 if x is inside or on the boundary; 0 if it is outside or holds a NaN. */
int cutplane_contains(const double *x)
{{
    for (long facet = 0; facet < CUTPLANE_FACETS; facet++) {{
        double sum = 0.0;
        for (long feature = 0; feature < CUTPLANE_FEATURES; feature++)
            sum += cutplane_facets[facet][feature] * x[feature];
        if (!(sum <= cutplane_facets[facet][CUTPLANE_FEATURES]))
            return 0;
    }}
    return 1;
}}
"""


def to_c(polytope: Polytope) -> str:
    """C99 source that defines ``int cutplane_contains(const double *x)``. A comment lists the features in order."""
    check_polytope(polytope)
    features = polytope.A.shape[1]
    table = [[*normal, bound] for normal, bound in zip(polytope.A.tolist(), polytope.b.tolist(), strict=True)]
    table = table or [[0.0] * (features + 1)]  # C has no empty arrays
    legend = "".join(f" *   x[{k}]  {quoted(name)}\n" for k, name in enumerate(polytope.feature_names or ()))
    rows = "".join(f"    {{{', '.join(map(repr, row))}}},\n" for row in table)
    return TEMPLATE.format(legend=legend, features=features, facets=len(table), rows=rows)
