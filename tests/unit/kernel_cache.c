/* The cache, over a compiler that counts its runs and takes no time. */
#include "tests/suite/kernel_support.h"

#include "common/base/error.h"
#include "common/base/file.h"
#include "toolchain/cache.h"
#include "toolchain/job.h"
#include "toolchain/store.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static atomic_int *compiles; /* shared with child processes */
static const char *compiler_version = "1", *system_headers = "1", *arch = "gpu";
static void (*during_compile)(void);

static weir_status identify(const wr_compile_job *job, bool reads_more, wr_hasher *hasher)
{
    (void)job;
    wr_hasher_add_text(hasher, compiler_version);
    wr_hasher_add_text(hasher, reads_more ? system_headers : "");
    return WEIR_OK;
}

static weir_status copy_source(const wr_compile_job *job, wr_bytes *image)
{
    ++*compiles;
    if (during_compile != NULL)
        during_compile();
    return wr_bytes_copy(job->source, strlen(job->source), image);
}

static void set_up(void)
{
    compiles =
        mmap(NULL, sizeof(*compiles), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ASSERT(compiles != MAP_FAILED);
    ASSERT_EQ(chdir(test_scratch_path(".")), 0);
    setenv("WEIR_CACHE_DIR", "cache", 1);
}

static bool hits(const char *source, const char *const *options)
{
    static const wr_toolchain toolchain = {.backend = "counting",
                                           .target = WR_TARGET_HOST,
                                           .identify = identify,
                                           .compile = copy_source};
    int before = *compiles;
    wr_compile_job job;
    wr_bytes image;

    ASSERT_OK(wr_job_make(source, "src/k.cu", options, &job));
    job.arch = arch;
    ASSERT_OK(wr_cache_compile(&toolchain, &job, &image));
    ASSERT(image.size == strlen(job.source) && memcmp(image.data, job.source, image.size) == 0);
    free(image.data);
    wr_job_free(&job);
    return *compiles == before;
}

static bool misses_then_hits(const char *source, const char *const *options)
{
    bool first = hits(source, options);

    return !first && hits(source, options);
}

static bool never_hits(const char *source, const char *const *options)
{
    bool first = hits(source, options);

    return !first && !hits(source, options);
}

/* `first` may be NULL. */
static size_t count_files(const char *pattern, const char **first)
{
    glob_t found;

    if (glob(pattern, 0, NULL, &found) != 0)
        return 0;
    size_t count = found.gl_pathc;
    if (first != NULL)
        *first = test_format("%s", found.gl_pathv[0]);
    globfree(&found);
    return count;
}

static const char *only_file(const char *pattern)
{
    const char *path = NULL;

    ASSERT_EQ(count_files(pattern, &path), 1);
    return test_format("%s", path != NULL ? path : "");
}

static void backdate(const char *path, time_t seconds)
{
    const struct timespec then = {time(NULL) - seconds, 0};

    ASSERT_EQ(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0), 0);
}

TEST(kernel_cache, the_key_covers_source_options_architecture_and_compiler, NEEDS_NOTHING)
{
    set_up();
    ASSERT(misses_then_hits("a", NULL));
    ASSERT(misses_then_hits("b", NULL));
    ASSERT(misses_then_hits("a", WORDS("-DX", "-UX")));
    ASSERT(misses_then_hits("a", WORDS("-UX", "-DX")));
    ASSERT(misses_then_hits("a", WORDS("--fast-math")));
    ASSERT(misses_then_hits("a", WORDS("--default-device")));
    ASSERT(misses_then_hits("a", WORDS("-std=c++20")));
    ASSERT(misses_then_hits("a", WORDS("-O2")));
    ASSERT(hits("a", WORDS("-D", "X", "-U", "X", "-std=c++17")));
    arch = "other gpu";
    ASSERT(misses_then_hits("a", NULL));
    compiler_version = "2";
    ASSERT(misses_then_hits("a", NULL));
}

TEST(kernel_cache, every_way_to_write_an_include_is_followed, NEEDS_NOTHING)
{
    const char *const sources[] = {
        "#include \"x.h\"",
        "#include<x.h>",
        "  #  include_next <x.h>",
        "#inc\\\nlude \"x\\\r\n.h\"",
        "/* a\n */ # /* b\n */ include /* c */ <x.h>",
        "%:include <x.h>",
        "\xef\xbb\xbf#import <x.h>",
        "a\r#include <x.h>",
        "#if 0\n#else\n#include <../inc/./x.h>\n#endif",
        "#if defined(__has_include) && __has_include (<x.h>)\n#endif",
        "#include <cycle/a.h>",
        test_format("#include \"%s\"", test_scratch_path("inc/x.h")),
    };

    set_up();
    scratch_file("inc/cycle/a.h", "#include \"../cycle/b.h\"");
    scratch_file("inc/cycle/b.h", "#include \"../cycle/a.h\"\n#include \"../x.h\"");
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        unlink("inc/x.h");
        ASSERT_MSG(misses_then_hits(sources[i], WORDS("-Iinc")), "absent: %s", sources[i]);
        scratch_file("inc/x.h", "1");
        ASSERT_MSG(misses_then_hits(sources[i], WORDS("-Iinc")), "made: %s", sources[i]);
        scratch_file("inc/x.h", "2");
        ASSERT_MSG(misses_then_hits(sources[i], WORDS("-Iinc")), "changed: %s", sources[i]);
    }
}

TEST(kernel_cache, a_header_that_shadows_another_is_noticed, NEEDS_NOTHING)
{
    const char *const nearer[] = {"env/x.h", "second/x.h", "first/x.h", "src/x.h"};

    set_up();
    setenv("CPATH", "none:env", 1);
    for (size_t i = 0; i < COUNT_OF(nearer); i++) {
        scratch_file(nearer[i], "the same text");
        ASSERT(misses_then_hits("#include \"x.h\"", WORDS("-Ifirst", "-Isecond")));
    }
}

TEST(kernel_cache, what_cannot_be_foreseen_is_not_cached, NEEDS_NOTHING)
{
    const char *const sources[] = {"#include HEADER",
                                   "#include <computed.h>",
                                   "#if __has_include(HEADER)",
                                   "#define HAS __has_include",
                                   "#define HAS_X __has_include(\"x.h\")",
                                   "?\?=include <x.h>",
                                   "const char *built = __TIME__;"};
    const char *const options[] = {"-includex.h", "--pre-include=x.h", "-isystem",       "@more",
                                   "-Wp,-Ix",     "--options=a/b",     "-DWHEN=__DATE__"};

    set_up();
    scratch_file("inc/computed.h", "#include HEADER");
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        ASSERT_MSG(never_hits(sources[i], WORDS("-Iinc")), "cached: %s", sources[i]);
    for (size_t i = 0; i < COUNT_OF(options); i++)
        ASSERT_MSG(never_hits("a", WORDS(options[i])), "cached with %s", options[i]);
    ASSERT(misses_then_hits("/* We include nothing, and\n * #include HEADER is prose. */", NULL));
}

TEST(kernel_cache, the_compiler_is_asked_only_about_headers_of_its_own, NEEDS_NOTHING)
{
    const char *const its_own[] = {"#include <vector>", "#include \"next.h\""};
    const char *known = "#include <cuda_runtime.h>\n#include \"x.h\"";

    set_up();
    scratch_file("src/x.h", "");
    scratch_file("src/next.h", "#include_next \"next.h\"");
    ASSERT(!hits(known, NULL));
    for (size_t i = 0; i < COUNT_OF(its_own); i++) {
        ASSERT(misses_then_hits(its_own[i], NULL));
        system_headers = its_own[i];
        ASSERT(misses_then_hits(its_own[i], NULL));
    }
    ASSERT(hits(known, NULL));
}

static void edit_header(void)
{
    scratch_file("src/x.h", "new");
}

TEST(kernel_cache, a_header_edited_during_the_compile_stores_nothing, NEEDS_NOTHING)
{
    set_up();
    scratch_file("src/x.h", "old");
    during_compile = edit_header;
    ASSERT(!hits("#include \"x.h\"", NULL));
    ASSERT_EQ(count_files("cache/*/*", NULL), 0);
}

TEST(kernel_cache, any_damaged_byte_or_another_keys_entry_is_rebuilt, NEEDS_NOTHING)
{
    size_t size;

    set_up();
    ASSERT(!hits("a", NULL));
    const char *path = only_file("cache/*/*");
    char *entry = (char *)test_read_file(path, &size);

    for (size_t at = 0; at < size; at++) {
        entry[at] ^= 1;
        test_write_file(path, entry, size);
        ASSERT(misses_then_hits("a", NULL));
        entry[at] ^= 1;
    }
    unlink(path);
    ASSERT(!hits("b", NULL));
    ASSERT_EQ(rename(only_file("cache/*/*"), path), 0);
    ASSERT(misses_then_hits("a", NULL));
}

static void take_a_while(void)
{
    test_sleep_ms(100);
}

TEST(kernel_cache, sixty_four_processes_compile_once, NEEDS_NO_TSAN)
{
    enum { PROCESSES = 64 };
    int gate[2], status;
    char byte;

    set_up();
    during_compile = take_a_while;
    ASSERT_EQ(pipe(gate), 0);
    for (int i = 0; i < PROCESSES; i++) {
        if (fork() == 0) {
            close(gate[1]);
            ASSERT_EQ(read(gate[0], &byte, 1), 0);
            hits("shared", NULL);
            _exit(0);
        }
    }
    close(gate[1]);
    for (int i = 0; i < PROCESSES; i++)
        ASSERT(wait(&status) > 0 && status == 0);
    ASSERT_EQ(*compiles, 1);
    ASSERT_EQ(count_files("cache/*/*", NULL), 1);
    ASSERT(hits("shared", NULL));
}

static void compile_under_a_size_limit(void *unused)
{
    struct rlimit limit;

    (void)unused;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, limit.rlim_max});
    signal(SIGXFSZ, SIG_DFL);
    bool uncached = never_hits("a", NULL);
    setrlimit(RLIMIT_FSIZE, &limit);
    ASSERT(uncached);
}

TEST(kernel_cache, a_file_size_limit_only_loses_the_cache, NEEDS_NOTHING)
{
    set_up();
    ASSERT_EQ(test_in_child(compile_under_a_size_limit, NULL).exit_code, 0);
    ASSERT_EQ(count_files("cache/*/*", NULL), 0);
}

TEST(kernel_cache, what_a_killed_process_left_half_written_goes, NEEDS_NOTHING)
{
    set_up();
    ASSERT(!hits("a", NULL));
    const char *entry = only_file("cache/*/*"), *remains = test_format("%s.1-1-1.tmp", entry);

    ASSERT(truncate(entry, 100) == 0 && rename(entry, remains) == 0);
    backdate(remains, 2 * 3600);
    ASSERT(misses_then_hits("a", NULL));
    ASSERT_EQ(count_files("cache/*/*", NULL), 1);
}

static void expect_closed_standard_streams(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) != -1)
            _exit(10 + fd);
}

static void compile_with_closed_standard_streams(void *unused)
{
    (void)unused;
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        close(fd);
    during_compile = expect_closed_standard_streams;
    _exit(misses_then_hits("a", NULL) ? 0 : 1);
}

TEST(kernel_cache, its_files_do_not_stand_in_for_closed_standard_streams, NEEDS_NOTHING)
{
    set_up();
    ASSERT_EQ(test_in_child(compile_with_closed_standard_streams, NULL).exit_code, 0);
}

TEST(kernel_cache, the_least_recently_used_entries_go_first, NEEDS_NOTHING)
{
    set_up();
    setenv("WEIR_CACHE_SIZE", "100K", 1);
    ASSERT_OK(wr_store_configure());

    const char *sources[3];
    for (int i = 0; i < 3; i++)
        sources[i] = test_format("%040000d", i);
    ASSERT(!hits(sources[0], NULL));
    const char *oldest = only_file("cache/*/*");
    ASSERT(!hits(sources[1], NULL));
    test_sleep_ms(20);
    backdate(oldest, 1000);
    ASSERT(hits(sources[0], NULL));

    ASSERT(!hits(sources[2], NULL));
    ASSERT_EQ(count_files("cache/*/*", NULL), 2);
    ASSERT(hits(sources[0], NULL) && hits(sources[2], NULL));
    ASSERT(never_hits(test_format("%0200000d", 0), NULL));
    ASSERT(hits(sources[0], NULL) && !hits(sources[1], NULL));
}

TEST(kernel_cache, what_others_could_have_written_is_not_used, NEEDS_NOTHING)
{
    struct stat info;

    set_up();
    umask(0);
    ASSERT(misses_then_hits("a", NULL));
    const char *folder = only_file("cache/*");
    ASSERT(stat(folder, &info) == 0 && (info.st_mode & 0777) == 0700);

    ASSERT_EQ(chmod(only_file("cache/*/*"), 0666), 0);
    ASSERT(misses_then_hits("a", NULL));
    ASSERT_EQ(chmod(folder, 0777), 0);
    ASSERT(never_hits("a", NULL));
}

TEST(kernel_cache, its_place_follows_the_variables, NEEDS_NOTHING)
{
    set_up();
    setenv("WEIR_CACHE_DIR", " Off ", 1);
    ASSERT(never_hits("a", NULL));
    ASSERT_EQ(count_files("*", NULL), 0);

    unsetenv("WEIR_CACHE_DIR");
    setenv("XDG_CACHE_HOME", test_scratch_path("xdg"), 1);
    ASSERT(misses_then_hits("a", NULL));
    ASSERT_EQ(count_files("xdg/weir/*/*", NULL), 1);

    unsetenv("XDG_CACHE_HOME");
    setenv("HOME", test_scratch_path("home"), 1);
    ASSERT(never_hits("a", NULL));
    ASSERT_EQ(mkdir("home", 0700), 0);
    ASSERT(misses_then_hits("a", NULL));
    ASSERT_EQ(count_files("home/.cache/weir/*/*", NULL), 1);

    unsetenv("HOME");
    ASSERT(never_hits("a", NULL));
}
