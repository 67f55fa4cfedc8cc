/* The one program of the node's one image. It does what its environment says, and reports to the node's console.
 *
 *   NAME              what to call itself. Without it, as in a pod's sandbox, it only waits
 *   HOLD              MiB of memory to use
 *   WRITE, WRITE_TO   MiB to write, and to which file
 *   SEEN              a value to report
 *   EXIT              end after reporting, as an init container must
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MIB (1 << 20)

static const char *setting(const char *name) { return getenv(name) ? getenv(name) : ""; }

static void hold_memory(int mebibytes) {
    for (int i = 0; i < mebibytes; i++) {
        volatile char *block = malloc(MIB);
        for (int page = 0; page < MIB; page += 4096) block[page] = 1;
    }
}

static void write_file(const char *path, int mebibytes) {
    static char block[MIB];
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    for (int i = 0; i < mebibytes; i++) write(file, block, MIB);
    close(file);
}

static void report(void) {
    char score[16] = "", line[256];
    read(open("/proc/self/oom_score_adj", O_RDONLY), score, sizeof score - 1);
    int length = snprintf(line, sizeof line, "PROBE %s score=%d seen=%s;\n", setting("NAME"), atoi(score), setting("SEEN"));
    write(open("/out/log", O_WRONLY | O_APPEND), line, length);
}

int main(void) {
    signal(SIGTERM, _exit);
    hold_memory(atoi(setting("HOLD")));
    if (getenv("WRITE")) write_file(setting("WRITE_TO"), atoi(setting("WRITE")));
    if (getenv("NAME")) report();
    while (!getenv("EXIT")) pause();
    return 0;
}
