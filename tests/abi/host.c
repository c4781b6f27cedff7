/* Calls the library built from shapes.py through its header. Prints each check that fails. */

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libshapes.h"

static int failures;

#define CHECK(condition) \
    if (!(condition)) failures++, printf("line %d: %s\n", __LINE__, #condition)

static void structs(void) {
    Body body = {7, 2, {3, 4}}, after = moved(body, 0.5f);
    CHECK(after.id == 7 && after.position[1] == 4.5f && body.position[1] == 4);

    Body bodies[] = {body, {8, 1, {-2, 0}}}, adjoints[] = {{5, 1, {1, 1}}, {0}};
    int unused = 9;
    CHECK(moment(bodies, 2) == 22);
    r_moment(bodies, adjoints, 2, &unused, 1);
    CHECK(adjoints[0].mass == 10 && adjoints[0].position[0] == 13 && adjoints[1].position[0] == -4);
    CHECK(adjoints[0].id == 5 && adjoints[0].position[1] == 1 && unused == 9);

    _dBody dual = {7, {2, 1}, {{3, 0.5f}, {4, 0}}};
    _dfloat result = f_moment(&dual, 1);
    CHECK(result.val == 18 && result.dval == 15);
}

static void pointers(void) {
    float first[] = {0}, second[] = {0, 0, 3}, data[] = {1, 5}, product;
    float *rows[] = {first, second};
    corner(rows, (Series){2, data}, &product);
    CHECK(product == 15);

    float d_second[3] = {0}, *d_rows[] = {NULL, d_second}, d_data[2] = {0};
    r_corner(rows, d_rows, (Series){2, data}, &(Series){0, d_data}, 2);
    CHECK(d_second[2] == 10 && d_data[1] == 6 && d_data[0] == 0);

    int cells[] = {1, 2, 3};
    shift(cells, cells);
    CHECK(cells[2] == 1);
}

enum { ITEMS = 200003 };
static float x[ITEMS + 1], seeds[ITEMS], d_x[ITEMS + 1], again[ITEMS + 1];
static int parts[ITEMS], share[ITEMS];

static void kernels(void) {
    for (int i = 0; i <= ITEMS; i++) x[i] = i % 2;
    float energy = 1, d_k = 0;
    springs(x, 2, &energy, ITEMS);
    CHECK(energy == 1 + ITEMS);
    springs(x, 2, &energy, -5);
    CHECK(energy == 1 + ITEMS);

    r_springs(x, d_x, 2, &d_k, 1, ITEMS);
    int wrong = d_x[0] != -2 || d_x[ITEMS] != 2;
    for (int i = 1; i < ITEMS; i++) wrong += d_x[i] != (i % 2 ? 4 : -4);
    CHECK(wrong == 0 && d_k == 0.5f * ITEMS);

    /* Adjoints may overlap each other. */
    memset(d_x, 0, sizeof d_x);
    for (int i = 0; i < ITEMS; i++) seeds[i] = 1;
    r_products(x, d_x, x + 1, d_x + 1, seeds, ITEMS);
    for (int i = 1; i < ITEMS; i++) wrong += d_x[i] != (i % 2 ? 0 : 2) || seeds[i] != 1;
    CHECK(wrong == 0);

    /* Sums that round still repeat bit for bit. */
    for (int i = 0; i <= ITEMS; i++) x[i] = 1.0f / (1 + i % 1000), d_x[i] = 0;
    float d_k_again = d_k = 0;
    r_springs(x, d_x, 0.3f, &d_k, 1, ITEMS);
    r_springs(x, again, 0.3f, &d_k_again, 1, ITEMS);
    CHECK(d_k > 0 && d_k == d_k_again && !memcmp(d_x, again, sizeof d_x));
}

static void errors(void) {
    loma_floor(1, 0);
    CHECK(loma_last_error() && strstr(loma_last_error(), "shapes.py:31:16: integer division by zero"));
    CHECK(loma_floor(7, 2) == 3 && !loma_last_error());

    for (int i = 0; i < ITEMS; i++) parts[i] = i != ITEMS - 9;
    shares(parts, share, ITEMS);
    CHECK(loma_last_error() && strstr(loma_last_error(), "shapes.py:44:"));
    shares(parts, share, ITEMS - 9);
    CHECK(!loma_last_error() && share[ITEMS - 10] == 60);
}

static void forked(void) {
    if (fork() == 0) {
        alarm(60);
        shares(parts, share, ITEMS - 9);
        _exit(loma_last_error() != NULL);
    }
    int status = -1;
    wait(&status);
    CHECK(status == 0);
}

int main(void) {
    structs();
    pointers();
    kernels();
    errors();
    forked();
    printf("%d failed\n", failures);
    return failures != 0;
}
