/* The command line of a stand-alone program. */

enum { LM_PROGRAM_FAILED = 1, LM_BAD_USAGE = 2 };

typedef struct {
    const char *name; /* NULL after the last. */
    const char *type;
    lm_kind kind;
    void *value;
    const char *fallback; /* NULL if it must be given. */
    _Bool is_given;
} lm_option;

static _Bool lm_parse_bool(const char *text, _Bool *value) {
    static const char *const words[] = {"false", "true", "False", "True", "0", "1"};
    for (int k = 0; k < 6; k++)
        if (!strcmp(text, words[k])) return *value = k % 2, 1;
    return 0;
}

/* Only a float may be rounded, and never to infinity. */
static _Bool lm_parse(const lm_option *option, const char *text) {
    if (option->kind == LM_VALUE_bool) return lm_parse_bool(text, option->value);
    char *end;
    double x = option->kind == LM_VALUE_f32 ? strtof(text, &end) : strtod(text, &end);
    if (end == text || *end || (isinf(x) && !strpbrk(text, "iI"))) return 0;
    if (option->kind == LM_VALUE_f32) *(float *)option->value = (float)x;
    else if (option->kind == LM_VALUE_f64) *(double *)option->value = x;
    else return (*(lm_i32 *)option->value = lm_convert_f64_i32(x)) == x;
    return 1;
}

static void lm_help(const char *program, const lm_option *options) {
    printf("Usage: %s%s\n", program, options->name ? " [NAME=VALUE...]" : "");
    if (options->name) printf("\nParameters:\n");
    for (const lm_option *option = options; option->name; option++) {
        if (option->fallback) printf("  %s: %s = %s\n", option->name, option->type, option->fallback);
        else printf("  %s: %s (required)\n", option->name, option->type);
    }
}

#define LM_REFUSE_USAGE(format, ...) \
    return fprintf(stderr, "error: " format "\nTry `%s --help`.\n", __VA_ARGS__, program), LM_BAD_USAGE

static int lm_read_options(const char *program, char **words, lm_option *options) {
    for (; *words; words++) {
        const char *equals = strchr(*words, '=');
        if (!equals) LM_REFUSE_USAGE("`%s` is not of the form NAME=VALUE", *words);
        size_t length = (size_t)(equals - *words);
        lm_option *option = options;
        while (option->name && (strncmp(option->name, *words, length) || option->name[length])) option++;
        if (!option->name) LM_REFUSE_USAGE("there is no parameter `%.*s`", (int)length, *words);
        if (option->is_given) LM_REFUSE_USAGE("`%s` is given twice", option->name);
        if (!lm_parse(option, equals + 1))
            LM_REFUSE_USAGE("`%s` is not a valid %s for `%s`", equals + 1, option->type, option->name);
        option->is_given = 1;
    }
    for (const lm_option *option = options; option->name; option++) {
        if (option->is_given) continue;
        if (!option->fallback) LM_REFUSE_USAGE("`%s` needs a value of type %s", option->name, option->type);
        lm_parse(option, option->fallback);
    }
    return 0;
}

static int lm_main(char **argv, lm_option *options, lm_function *function, void **args) {
    const char *program = *argv ? *argv++ : "program";
    _Bool wants_help = 0;
    for (char **word = argv; *word; word++) wants_help |= !strcmp(*word, "--help") || !strcmp(*word, "-h");
    if (wants_help) lm_help(program, options);
    else if (lm_read_options(program, argv, options)) return LM_BAD_USAGE;
    else lm_call(function, args, NULL, 0, 0);

    if (lm_last_error()) return fprintf(stderr, "error: %s\n", lm_last_error()), LM_PROGRAM_FAILED;
    if (fflush(stdout) || ferror(stdout)) return fputs("error: cannot write to standard output\n", stderr), LM_BAD_USAGE;
    return 0;
}
