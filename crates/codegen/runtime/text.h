/* Printing, and the messages of failed assertions. Values are written as Python writes them. */

typedef enum { LM_NO_VALUE, LM_VALUE_bool, LM_VALUE_i32, LM_VALUE_f32, LM_VALUE_f64 } lm_kind;

/* Some text, and then a value. A double holds every kind exactly. */
typedef struct {
    const char *text;
    size_t length;
    lm_kind kind;
    double value;
} lm_piece;

LM_SHARED void lm_append(lm_context *cx, lm_line *line, const char *text, size_t length) {
    if (line->length + length >= line->block.size) lm_resize(cx, &line->block, 2 * (line->length + length) + 128, line->length);
    memcpy(line->block.data + line->length, text, length);
    line->block.data[line->length += length] = 0;
}

/* The positive number digits * 10^exponent. */
typedef struct {
    unsigned long long digits;
    int exponent;
} lm_decimal;

/* The fewest digits that read back as x. No point is read or written, since locales differ in it. */
LM_SHARED lm_decimal lm_shortest(double x, _Bool is_single) {
    /* A normal number that needs fewer than these shows so by its trailing zeros. */
    int count = is_single ? (x < 0x1p-126 ? 1 : 6) : (x < 0x1p-1022 ? 1 : 15);
    for (;; count++) {
        char text[48], *c = text;
        snprintf(text, sizeof text, "%.*e", count - 1, x);
        lm_decimal found = {0};
        for (; *c != 'e'; c++)
            if ('0' <= *c && *c <= '9') found.digits = 10 * found.digits + (unsigned)(*c - '0');
        found.exponent = atoi(c + 1) - (count - 1);
        /* At a power of two the nearest decimal may fall short where the next one fits. */
        for (int tries = 0; tries < 2; tries++, found.digits++) {
            snprintf(text, sizeof text, "%llue%d", found.digits, found.exponent);
            if (count < 17 && (is_single ? strtof(text, NULL) : strtod(text, NULL)) != x) continue;
            for (; found.digits % 10 == 0; found.digits /= 10) found.exponent++;
            return found;
        }
    }
}

enum { LM_LONGEST_NUMBER = 64 };

LM_SHARED const char *lm_format(char text[LM_LONGEST_NUMBER], lm_kind kind, double x) {
    if (kind == LM_NO_VALUE) return "";
    if (kind == LM_VALUE_bool) return x ? "True" : "False";
    if (kind == LM_VALUE_i32) return sprintf(text, "%d", (int)x), text;
    if (x != x) return "nan";
    if (isinf(x)) return x < 0 ? "-inf" : "inf";
    if (x == 0) return signbit(x) ? "-0.0" : "0.0";

    lm_decimal shortest = lm_shortest(fabs(x), kind == LM_VALUE_f32);
    const char *sign = x < 0 ? "-" : "", *zeros = "0000000000000000";
    char digits[21];
    int count = sprintf(digits, "%llu", shortest.digits), point = count + shortest.exponent;
    if (point < -3 || point > 16) sprintf(text, "%s%c%s%se%+03d", sign, digits[0], count > 1 ? "." : "", digits + 1, point - 1);
    else if (point <= 0) sprintf(text, "%s0.%.*s%s", sign, -point, zeros, digits);
    else if (point >= count) sprintf(text, "%s%s%.*s.0", sign, digits, point - count, zeros);
    else sprintf(text, "%s%.*s.%s", sign, point, digits, digits + point);
    return text;
}

/* The last piece is the one without a value. */
LM_SHARED void lm_append_pieces(lm_context *cx, lm_line *line, const lm_piece *piece) {
    do {
        char space[LM_LONGEST_NUMBER];
        const char *value = lm_format(space, piece->kind, piece->value);
        lm_append(cx, line, piece->text, piece->length);
        lm_append(cx, line, value, strlen(value));
    } while (piece++->kind != LM_NO_VALUE);
}

/* Each lane keeps its text until it ends a line. */
LM_SHARED void lm_print(lm_context *cx, unsigned lane, const lm_piece *pieces, lm_place at) {
    lm_line *line = &cx->lines[lane];
    cx->has_printed = 1;
    cx->allocating = at;
    lm_append_pieces(cx, line, pieces);
    if (line->length && line->block.data[line->length - 1] == '\n') lm_write_line(line);
}

LM_FAILURE lm_fail_assertion(lm_context *cx, const lm_piece *pieces, lm_place at) {
    lm_line *line = &cx->lines[LM_MOST_LANES];
    line->length = 0;
    cx->allocating = at;
    lm_append_pieces(cx, line, pieces);
    lm_fail(cx, line->block.data, at);
}
