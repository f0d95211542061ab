#include "toolchain/store.h"

#include "common/base/array.h"
#include "common/base/env.h"
#include "common/base/file.h"
#include "common/base/thread.h"
#include "toolchain/bounds.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_SIZE (512 * WR_MIB)
#define CLAIM_PATIENCE_NS UINT64_C(60000000000)
#define CLAIM_POLL_NS UINT64_C(10000000)

enum {
    NAME_BYTES = WR_DIGEST_HEX_BYTES + 8,
    /* Each file counts as at least this, which bounds the number of files to list. */
    LEAST_FILE_BYTES = 16384,
    /* Recording every use would have thousands of ranks write to one file's metadata. */
    TOUCH_AFTER_SECONDS = 600,
    ABANDONED_AFTER_SECONDS = 3600
};

static size_t size_limit = DEFAULT_SIZE;

weir_status wr_store_configure(void)
{
    size_limit = DEFAULT_SIZE;
    return wr_env_bytes("WEIR_CACHE_SIZE", &size_limit);
}

static bool find_path(char path[PATH_MAX])
{
    const char *base = wr_env_text("WEIR_CACHE_DIR"), *below = "";

    if (getauxval(AT_SECURE) != 0 || wr_env_is_off("WEIR_CACHE_DIR"))
        return false;
    if (base == NULL) {
        base = wr_env_text("XDG_CACHE_HOME");
        below = "/weir";
        if (base == NULL || *base != '/') {
            base = wr_env_text("HOME");
            below = "/.cache/weir";
            if (base == NULL || access(base, F_OK) != 0)
                return false;
        }
    }
    /* A folder for each user, so that the one above it may be shared. */
    int length = snprintf(path, PATH_MAX, "%s%s/kernels-%ju", base, below, (uintmax_t)geteuid());
    return length > 0 && length < PATH_MAX;
}

/* Asked of an open file, so that nobody can swap it between the check and its use. */
static bool is_private(int fd, struct stat *info)
{
    return fstat(fd, info) == 0 && info->st_uid == geteuid() &&
           (info->st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

int wr_store_open(void)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW;
    char path[PATH_MAX];
    struct stat info;

    if (!find_path(path))
        return -1;
    int store = wr_file_open(AT_FDCWD, path, flags, 0);
    if (store < 0 && errno == ENOENT) {
        wr_file_make_parents(path);
        mkdir(path, S_IRWXU);
        store = wr_file_open(AT_FDCWD, path, flags, 0);
    }
    if (store >= 0 && !is_private(store, &info)) {
        close(store);
        return -1;
    }
    return store;
}

static void name_file(const wr_digest *key, const char *suffix, char name[NAME_BYTES])
{
    char hex[WR_DIGEST_HEX_BYTES];

    wr_digest_hex(key, hex);
    snprintf(name, NAME_BYTES, "%s%s", hex, suffix);
}

bool wr_store_get(int store, const wr_digest *key, wr_bytes *content)
{
    char name[NAME_BYTES];
    struct stat info;

    name_file(key, "", name);
    int fd = wr_file_open(store, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
    if (fd < 0)
        return false;

    bool got = is_private(fd, &info) && S_ISREG(info.st_mode) &&
               wr_file_read_open(fd, name, WR_MAX_IMAGE_BYTES, content) == WEIR_OK;
    if (got && time(NULL) - info.st_mtime > TOUCH_AFTER_SECONDS)
        futimens(fd, NULL);
    close(fd);
    return got;
}

typedef struct stored_file {
    char name[WR_DIGEST_HEX_BYTES];
    size_t size;
    struct timespec used;
} stored_file;

typedef WR_ARRAY(stored_file) listing;

static void list_file(int store, const char *name, listing *list)
{
    const size_t key_length = WR_DIGEST_HEX_BYTES - 1;
    struct stat info;

    if (strspn(name, "0123456789abcdef") != key_length ||
        fstatat(store, name, &info, AT_SYMLINK_NOFOLLOW) != 0)
        return;
    if (name[key_length] != '\0') {
        /* A claim or a half-written entry, perhaps of a process that was killed. */
        if (time(NULL) - info.st_mtime > ABANDONED_AFTER_SECONDS)
            unlinkat(store, name, 0);
        return;
    }
    stored_file file = {.size = wr_max((size_t)info.st_size, LEAST_FILE_BYTES),
                        .used = info.st_mtim};
    memcpy(file.name, name, sizeof(file.name));
    (void)WR_ARRAY_ADD(list, file);
}

static int newest_first(const void *b, const void *a)
{
    const struct timespec *x = &((const stored_file *)a)->used;
    const struct timespec *y = &((const stored_file *)b)->used;

    if (x->tv_sec != y->tv_sec)
        return x->tv_sec < y->tv_sec ? -1 : 1;
    return (x->tv_nsec > y->tv_nsec) - (x->tv_nsec < y->tv_nsec);
}

static void trim(int store)
{
    int fd = wr_file_open(store, ".", O_RDONLY | O_DIRECTORY, 0);
    listing list = {0};

    if (fd < 0)
        return;
    DIR *folder = fdopendir(fd);
    if (folder == NULL) {
        close(fd);
        return;
    }
    for (struct dirent *entry = readdir(folder); entry != NULL; entry = readdir(folder))
        list_file(store, entry->d_name, &list);
    closedir(folder);

    if (list.count > 0)
        qsort(list.items, list.count, sizeof(*list.items), newest_first);
    for (size_t i = 0, bytes = 0; i < list.count; i++)
        if ((bytes += list.items[i].size) > size_limit)
            unlinkat(store, list.items[i].name, 0);
    free(list.items);
}

void wr_store_put(int store, const wr_digest *key, const wr_bytes *content)
{
    char name[NAME_BYTES];

    name_file(key, "", name);
    /* There is no fsync: an entry that a power cut tears fails its checksum. */
    if (content->size <= size_limit)
        wr_file_replace(store, name, S_IRUSR | S_IWUSR, content->data, content->size);
    trim(store);
}

int wr_store_claim(int store, const wr_digest *key)
{
    char name[NAME_BYTES];

    name_file(key, ".lock", name);
    int claim = wr_file_open(store, name, O_RDWR | O_CREAT | O_NOFOLLOW, S_IRUSR | S_IWUSR);
    if (claim < 0)
        return -1;
    if (flock(claim, LOCK_EX | LOCK_NB) == 0)
        return claim;

    if (errno == EWOULDBLOCK) {
        /* Polled, since the holder may be stopped in a debugger. */
        uint64_t deadline = wr_clock_ns() + CLAIM_PATIENCE_NS;

        while (flock(claim, LOCK_SH | LOCK_NB) != 0 && wr_clock_ns() < deadline)
            wr_sleep_ns(CLAIM_POLL_NS);
    } else {
        unlinkat(store, name, 0); /* the file system has no locks */
    }
    close(claim);
    return -1;
}

void wr_store_release(int store, const wr_digest *key, int claim)
{
    char name[NAME_BYTES];

    if (claim < 0)
        return;
    name_file(key, ".lock", name);
    unlinkat(store, name, 0);
    flock(claim, LOCK_UN); /* closing is not enough if a child has been forked meanwhile */
    close(claim);
}
