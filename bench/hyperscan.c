// Times Hyperscan's scan of a log that is already in memory, as one block on one thread.
//
//   hyperscan compile PATTERNS DATABASE
//   hyperscan scan DATABASE LOG       prints the seconds, and then the number of each line that matched

#include <hs/hs.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct bytes {
    char *data;
    size_t length;
};

struct matches {
    size_t *ends;
    size_t count;
    size_t capacity;
};

static void require(int holds, const char *otherwise) {
    if (!holds) {
        fprintf(stderr, "hyperscan: %s\n", otherwise);
        exit(1);
    }
}

static struct bytes read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    require(file && fseek(file, 0, SEEK_END) == 0, "cannot open a file");
    size_t length = ftell(file);
    rewind(file);
    char *data = calloc(length + 1, 1);
    require(data && fread(data, 1, length, file) == length, "cannot read a file");
    fclose(file);
    return (struct bytes){data, length};
}

static void compile(struct bytes text, const char *output) {
    const char **patterns = calloc(text.length, sizeof *patterns);
    unsigned *flags = calloc(text.length, sizeof *flags);
    require(patterns && flags, "out of memory");
    unsigned count = 0;
    for (char *line = strtok(text.data, "\n"); line; line = strtok(NULL, "\n")) {
        patterns[count] = line;
        flags[count++] = HS_FLAG_MULTILINE;
    }
    // With no ids, all patterns are one to Hyperscan, which lets it merge them.
    hs_database_t *database;
    hs_compile_error_t *error;
    if (hs_compile_multi(patterns, flags, NULL, count, HS_MODE_BLOCK, NULL, &database, &error) != HS_SUCCESS) {
        require(0, error->message);
    }
    struct bytes stored;
    require(hs_serialize_database(database, &stored.data, &stored.length) == HS_SUCCESS, "out of memory");
    FILE *file = fopen(output, "wb");
    require(file && fwrite(stored.data, stored.length, 1, file) && fclose(file) == 0, "cannot write the database");
}

static int on_match(unsigned id, unsigned long long from, unsigned long long to, unsigned flags, void *context) {
    (void)id, (void)from, (void)flags;
    struct matches *matches = context;
    if (matches->count == matches->capacity) {
        matches->capacity = 2 * matches->capacity + 65536;
        matches->ends = realloc(matches->ends, matches->capacity * sizeof *matches->ends);
        require(matches->ends != NULL, "out of memory");
    }
    matches->ends[matches->count++] = to;
    return 0;
}

static int ascending(const void *left, const void *right) {
    size_t first = *(const size_t *)left;
    size_t second = *(const size_t *)right;
    return (first > second) - (first < second);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static void scan(struct bytes stored, struct bytes log) {
    hs_database_t *database;
    hs_scratch_t *scratch = NULL;
    require(hs_deserialize_database(stored.data, stored.length, &database) == HS_SUCCESS, "the database is unusable");
    require(hs_alloc_scratch(database, &scratch) == HS_SUCCESS, "out of memory");
    require(log.length <= UINT_MAX, "the log is over 4 GiB");

    struct matches matches = {0};
    double started = now();
    require(hs_scan(database, log.data, log.length, 0, scratch, on_match, &matches) == HS_SUCCESS, "the scan failed");
    printf("%.6f\n", now() - started);

    qsort(matches.ends, matches.count, sizeof *matches.ends, ascending);
    size_t line = 0;
    size_t next_line_start = 0;
    for (size_t match = 0; match < matches.count; match++) {
        if (matches.ends[match] <= next_line_start) {
            continue;
        }
        for (; next_line_start < matches.ends[match]; line++) {
            char *newline = memchr(log.data + next_line_start, '\n', log.length - next_line_start);
            next_line_start = newline ? (size_t)(newline - log.data) + 1 : log.length;
        }
        printf("%zu\n", line);
    }
}

int main(int count, char **arguments) {
    require(count == 4, "give `compile PATTERNS DATABASE` or `scan DATABASE LOG`");
    if (strcmp(arguments[1], "compile") == 0) {
        compile(read_file(arguments[2]), arguments[3]);
    } else {
        scan(read_file(arguments[2]), read_file(arguments[3]));
    }
}
