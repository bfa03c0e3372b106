"""The pieces of C. ``$name`` prefixes every symbol, ``$input`` is a feature's type and ``$sum`` a score's."""

from string import Template

HEADER = Template("""\
$comment
#ifndef ${NAME}_H
#define ${NAME}_H

$declarations
#ifdef __cplusplus
extern "C" {
#endif

$prototype;

#ifdef __cplusplus
}
#endif

#endif
""")

CONTAINS = """\
/* 1 if x is inside; 0 if it is outside or lacks evidence. $boundary */
int ${name}_contains(const $input *x)"""

CLASSIFY = """\
/* The position of the class whose region x violates least, or -1 if x lacks evidence. */
int ${name}_classify(const $input *x)"""

# The bits are tested, since -ffast-math lets a compiler assume that no number is a NaN.
IS_NUMBER = """\
static int ${name}_$test(const $input *value)
{
    union { unsigned char bytes[sizeof *value]; $bits whole; } bits = {{0}};
    for (unsigned k = 0; k < sizeof *value; k++)
        bits.bytes[k] = ((const unsigned char *)value)[k];
    return (bits.whole & $without_sign) $below $infinity;
}
"""

IS_ANY_SET = """\
static int ${name}_is_any_set(const $input *indicators, long count)
{
    for (long k = 0; k < count; k++)
        if (indicators[k] != 0)
            return 1;
    return 0;
}
"""
BITS = {
    "double": {"bits": "uint64_t", "without_sign": "0x7fffffffffffffffull", "infinity": "0x7ff0000000000000ull"},
    "float": {"bits": "uint32_t", "without_sign": "0x7fffffffu", "infinity": "0x7f800000u"},
}

# On AVR, double has 32 bits, and its rounding would let in points from outside.
WIDE_DOUBLE = """\
#include <float.h>

#if DBL_MANT_DIG < 53
#error "double has fewer than 64 bits on this target. Export again with dtype float or int16."
#endif
"""

DENSE_LOOP = "for (long k = 0; k < $width; k++)", "${name}_weights[row][k] * x[k]"
SPARSE_LOOP = (
    "for (long k = ${name}_starts[row]; k < ${name}_starts[row + 1]; k++)",
    "${name}_weights[k] * x[${name}_features[k]]",
)

SCORE = {
    "double": """\
static double ${name}_score(long row, const double *x)
{
    double sum = 0.0;
    $loop
        sum += $product;
    return sum + ${name}_biases[row];
}
""",
    "float": """\
/* The true score is within *error of the result. */
static float ${name}_score(long row, const float *x, float *error)
{
    float sum = ${name}_biases[row];
    float size = sum < 0 ? -sum : sum;
    $loop {
        const float term = $product;
        sum += term;
        size += term < 0 ? -term : term;
    }
    *error = size * $rounding + $underflow;
    return sum;
}
""",
    "int16": """\
static int32_t ${name}_score(long row, const int16_t *x)
{
    int32_t sum = ${name}_biases[row];
    $loop
        sum += $product;
    return sum;
}

/* Each weight is off by at most a half, so every score is within this much of the true one. */
static int32_t ${name}_error(const int16_t *x)
{
    int32_t size = 0;
    for (long k = 0; k < $width; k++)
        size += x[k] < 0 ? -(int32_t)x[k] : (int32_t)x[k];
    return (size >> 1) + $allowance;
}
""",
}

HIGHEST = """\
/* The highest of some rows' scores$highest_note. */
static $sum ${name}_highest(long first, long end, const $input *x$highest_parameters)
{
    $sum highest = 0;
    for (long row = first; row < end; row++) {
$highest_body        if (row == first || score > highest)
            highest = score;
    }
    return highest;
}
"""

HIGHEST_BODY = {
    "double": "        const double score = ${name}_score(row, x);\n",
    "float": """\
        float error;
        float score = ${name}_score(row, x, &error);
        score += side > 0 ? error : -error;
""",
    "int16": "        const int32_t score = ${name}_score(row, x) + side * error;\n",
}

CORE = """\
/* The best rival's score, less the best own score, plus the terms' absolute values: at most 0 inside. */
static $sum ${name}_core(const $index *ends, const $input *x$error_parameter)
{
$error_variable    $sum total = ${name}_highest(ends[1], ends[2], x$above);
    total -= ${name}_highest(ends[2], ends[3], x$below_own);
    for (long row = ends[3]; row < ends[4]; row++) {
        const $sum term = ${name}_score(row, x$error_output);
        total += (term < 0 ? -term : term)$plus_error;
    }
    return total;
}
"""

NUMBER_TEST = """\
    for (long k = 0; k < $width; k++)
        if (!${name}_is_number(x + k))
            return $refusal;
"""

BOX_TEST = """\
    for (long k = 0; k < $width; k++)
        if (x[k] < ${name}_lower[k] || x[k] > ${name}_upper[k])
            return 0;
"""

FROM_ORIGIN = """\
    int16_t moved[$width];
    for (long k = 0; k < $width; k++)
        moved[k] = (int16_t)(x[k] - ${name}_origin[k]);
    x = moved;
"""

FACET_TEST = """\
    for (long row = 0; row < ${NAME}_FACETS; row++) {
$facet_error        const $sum score = ${name}_score(row, x$error_output);
        if (!(score$plus_error <= 0))
            return 0;
    }
"""

CHOICE = """\
    int winner = 0;
    $sum least = 0;
    for (int label = 0; label < ${NAME}_CLASSES; label++) {
        const $index *ends = ${name}_ends[label];
        $sum violation = ${name}_highest(ends[0], ends[1], x$above);
$with_core        if (label == 0 || violation < least) {
            least = violation;
            winner = label;
        }
    }
    return winner;
"""

WITH_CORE = """\
        if (ends[1] < ends[4]) {
            const $sum core = ${name}_core(ends, x$error_argument);
            if (ends[0] == ends[1] || core > violation)
                violation = core;
        }
"""

# How each type allows for rounding: not at all, by an error for each score, or by one error for all of them.
_SIDE = ", each moved by its error, up for side 1 and down for -1"
ERROR_WORDS = {
    "double": {
        "highest_note": "",
        "highest_parameters": "",
        "above": "",
        "below_own": "",
        "error_parameter": "",
        "error_argument": "",
        "error_variable": "",
        "facet_error": "",
        "error_output": "",
        "plus_error": "",
    },
    "float": {
        "highest_note": _SIDE,
        "highest_parameters": ", int side",
        "above": ", 1",
        "below_own": ", -1",
        "error_parameter": "",
        "error_argument": "",
        "error_variable": "    float error;\n",
        "facet_error": "        float error;\n",
        "error_output": ", &error",
        "plus_error": " + error",
    },
    "int16": {
        "highest_note": _SIDE,
        "highest_parameters": ", int32_t side, int32_t error",
        "above": ", 1, error",
        "below_own": ", -1, error",
        "error_parameter": ", int32_t error",
        "error_argument": ", error",
        "error_variable": "",
        "facet_error": "",
        "error_output": "",
        "plus_error": " + error",
    },
}
