// Checks that each change of a file gets the date of the guest's clock, and then prints some dates.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "show.h"

enum { MODIFIED = 1, CHANGED = 2 };

static time_t mark;

// Returns which of the file's dates lie in the second that began at the mark.
static int fresh_dates(const char* path) {
    struct stat status;
    lstat(path, &status);
    return (status.st_mtime == mark ? MODIFIED : 0) | (status.st_ctime == mark ? CHANGED : 0);
}

#define EXPECT(action, path, dates)                     \
    sleep(2), mark = time(NULL), (void)(action);        \
    if (fresh_dates(path) != (dates)) {                 \
        printf("%s: %d\n", #action, fresh_dates(path)); \
    }

static void write_through_mapping(int file) {
    char* page = mmap(NULL, 1, PROT_WRITE, MAP_SHARED, file, 0);
    ++*page;
    munmap(page, 1);
}

int main(void) {
    int file;
    EXPECT(file = open("file", O_RDWR | O_CREAT, 0644), "file", MODIFIED | CHANGED);
    EXPECT(write(file, "a", 1), "file", MODIFIED | CHANGED);
    EXPECT(pwrite(file, "b", 1, 1), "file", MODIFIED | CHANGED);
    EXPECT(write_through_mapping(file), "file", MODIFIED | CHANGED);
    EXPECT(ftruncate(file, 1), "file", MODIFIED | CHANGED);
    EXPECT(open("file", O_WRONLY | O_TRUNC), "file", MODIFIED | CHANGED);
    EXPECT(futimens(file, NULL), "file", MODIFIED | CHANGED);
    EXPECT(write(open("file", O_RDONLY), "a", 1), "file", 0);
    EXPECT(fchmod(file, 0600), "file", CHANGED);
    EXPECT(link("file", "second"), "file", CHANGED);
    EXPECT(unlink("second"), "file", CHANGED);
    EXPECT(symlink("file", "link"), "link", MODIFIED | CHANGED);
    EXPECT(mkdir("folder", 0755), ".", MODIFIED | CHANGED);
    EXPECT(rename("link", "folder/link"), "folder", MODIFIED | CHANGED);
    EXPECT(rmdir("folder"), ".", 0);
    EXPECT(unlink("folder/link"), "folder", MODIFIED | CHANGED);
    EXPECT(futimens(file, (struct timespec[]){{mark, 0}, {mark, 0}}), "file", MODIFIED | CHANGED);

    struct stat status;
    stat("guest", &status);
    SHOW(status.st_mtime);
    SHOW(status.st_mtime < time(NULL) - 100);
    stat("folder", &status);
    printf("%lld.%09ld\n", (long long)status.st_mtime, status.st_mtim.tv_nsec);
    return rmdir("folder");
}
