#include "signals.h"

#include "report.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static _Atomic(const char *) drafts[2];
static atomic_int deferring;
static atomic_int pending;
static _Atomic double pending_since;

/* `timeout` and a closing terminal each send their signal twice, and a wrapper may pass on a Ctrl-C
 * that we had too. */
static const double ECHO_SECONDS = 0.5;

static void replace_draft(const char *old, const char *path) {
    for (size_t i = 0; i < COUNT_OF(drafts); i++) {
        if (drafts[i] != old) continue;
        drafts[i] = path;
        return;
    }
}

void signals_add_draft(const char *path) {
    replace_draft(NULL, path);
}

void signals_forget_draft(const char *path) {
    replace_draft(path, NULL);
}

void signals_remove_drafts(void) {
    for (size_t i = 0; i < COUNT_OF(drafts); i++) {
        const char *path = drafts[i];
        if (path) unlink(path);
    }
}

/* Dying of the signal itself tells a calling shell to stop its script too. */
static void stop(int number) {
    signals_remove_drafts();
    signal(number, SIG_DFL);
    raise(number);
}

static void on_signal(int number) {
    double now = seconds_now(), first = 0;
    if (deferring && atomic_compare_exchange_strong(&pending_since, &first, now))
        pending = number;
    else if (!deferring || now - first > ECHO_SECONDS)
        stop(number);
}

void signals_install(void) {
    static const int stopping[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(stopping); i++) {
        struct sigaction inherited;
        sigaction(stopping[i], NULL, &inherited);
        if (inherited.sa_handler != SIG_IGN) sigaction(stopping[i], &action, NULL);
    }
    /* A file size limit then fails the write, which is reported like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
}

void signals_defer(void) {
    deferring++;
}

bool signals_are_pending(void) {
    return pending != 0;
}

void signals_resume(void) {
    if (--deferring == 0 && pending) stop(pending);
}
