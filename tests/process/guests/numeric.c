/* Loops that compilers vectorise, and libm. Results are printed exactly. */
#include <complex.h>
#include <fenv.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

enum { count = 203, order = 12 };

static float singles[count];
static double doubles[count];
static int16_t samples[count];
static uint8_t pixels[count];
static float left[order][order], right[order][order], product[order][order];

static void fill(uint32_t state) {
    for (int index = 0; index < count; ++index) {
        state = state * 1664525 + 1013904223;
        samples[index] = state >> 16;
        pixels[index] = state >> 9;
    }
    for (int index = 0; index < count; ++index) {
        singles[index] = samples[index] / 999.0F;
        doubles[index] = pixels[index] * 0.37 + singles[index];
    }
}

static void integer_loops(void) {
    int64_t energy = 0;
    unsigned distance = 0;
    int16_t peak = 0;
    for (int index = 1; index < count; ++index) {
        const int step = pixels[index] - pixels[index - 1];
        energy += samples[index] * samples[index - 1];
        distance += step < 0 ? -step : step;
        peak = samples[index] > peak ? samples[index] : peak;
    }
    printf("%lld %u %d\n", (long long)energy, distance, peak);
}

static void multiply_matrices(void) {
    for (int row = 0; row < order; ++row) {
        for (int column = 0; column < order; ++column) {
            left[row][column] = singles[row * order + column];
            right[row][column] = (float)doubles[column * order + row];
        }
    }
    for (int row = 0; row < order; ++row) {
        for (int inner = 0; inner < order; ++inner) {
            for (int column = 0; column < order; ++column) {
                product[row][column] += left[row][inner] * right[inner][column];
            }
        }
    }
    for (int row = 0; row < order; ++row) {
        printf("%a\n", product[row][order - 1 - row]);
    }
}

static void library_functions(void) {
    for (int index = 0; index < count; index += 7) {
        const double x = doubles[index];
        const float y = singles[index];
        printf("%a %a %a %a %a %a\n", sin(x), exp(y), pow(fabs(x), 1.3), atan2(x, y), cbrt(x), fma(x, y, 1));
        printf("%a %a %a %ld %a %La\n", sqrtf(fabsf(y)), log1pf(y * y), tanhf(y), lrint(x),
               cimag(cexp(x * I)), sqrtl(fabsl(x)));
    }
    static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
    for (int mode = 0; mode < 4; ++mode) {
        volatile double three = 3;
        fesetround(modes[mode]);
        feclearexcept(FE_ALL_EXCEPT);
        volatile double third = -1 / three;
        printf("%a %d\n", third, fetestexcept(FE_ALL_EXCEPT));
    }
}

int main(int arguments, char** values) {
    (void)values;
    fill(arguments);
    integer_loops();
    multiply_matrices();
    library_functions();
    return 0;
}
