/* trigonometry.c: angles, in radians. */
#include "expr/function.h"

#include <math.h>

#define PI 3.14159265358979323846

enum { ANGLE_WORK = 40 };
/* Those up to TANGENT refuse infinity, and the next two what lies outside -1 to 1. */
enum { SINE, COSINE, COTANGENT, TANGENT, ARC_SINE, ARC_COSINE, ARC_TANGENT, DEGREES, RADIANS };

static double cotangent(double angle) { return 1 / tan(angle); }
static double to_degrees(double angle) { return angle * (180 / PI); }
static double to_radians(double angle) { return angle * (PI / 180); }

static void of_one_number(dt_call *call) {
    static double (*const functions[])(double) = {sin, cos, cotangent, tan, asin, acos, atan, to_degrees, to_radians};
    uint32_t variant = call->variant;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        double value = dt_call_float(call, 0, i);
        bool is_outside = variant <= TANGENT ? isinf(value) : variant <= ARC_COSINE && fabs(value) > 1;
        if (is_outside || (variant == COTANGENT && value == 0))
            dt_call_fail(call, i, DT_BAD_DATA, "there is no result", "leave such values out with case or a filter");
        call->result->floats[i] = functions[variant](value);
    }
    call->evaluation->work += (uint64_t)ANGLE_WORK * call->count;
}

static void angle_of_point(dt_call *call) {
    for (uint32_t i = 0; i < call->count; i++)
        call->result->floats[i] = atan2(dt_call_float(call, 0, i), dt_call_float(call, 1, i));
    call->evaluation->work += (uint64_t)ANGLE_WORK * call->count;
}

static void pi(dt_call *call) { call->result->floats[0] = PI; }

const dt_function dt_trigonometry_functions[] = {
    {"sin", DT_FLOAT64, {DT_FLOAT64}, 0, SINE, .kernel = of_one_number},
    {"cos", DT_FLOAT64, {DT_FLOAT64}, 0, COSINE, .kernel = of_one_number},
    {"tan", DT_FLOAT64, {DT_FLOAT64}, 0, TANGENT, .kernel = of_one_number},
    {"cot", DT_FLOAT64, {DT_FLOAT64}, 0, COTANGENT, .kernel = of_one_number},
    {"asin", DT_FLOAT64, {DT_FLOAT64}, 0, ARC_SINE, .kernel = of_one_number},
    {"acos", DT_FLOAT64, {DT_FLOAT64}, 0, ARC_COSINE, .kernel = of_one_number},
    {"atan", DT_FLOAT64, {DT_FLOAT64}, DT_NEVER_FAILS, ARC_TANGENT, .kernel = of_one_number},
    {"degrees", DT_FLOAT64, {DT_FLOAT64}, DT_NEVER_FAILS, DEGREES, .kernel = of_one_number},
    {"radians", DT_FLOAT64, {DT_FLOAT64}, DT_NEVER_FAILS, RADIANS, .kernel = of_one_number},
    {"atan2", DT_FLOAT64, {DT_FLOAT64, DT_FLOAT64}, DT_NEVER_FAILS, .kernel = angle_of_point},
    {"pi", DT_FLOAT64, {0}, DT_NEVER_FAILS, .kernel = pi},
    {0},
};
