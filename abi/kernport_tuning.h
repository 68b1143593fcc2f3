/* Tuning over defines, template arguments and launch sizes. The rules of kernport.h hold here too.
 *
 *   kp_tuner_find(tuner, stream, arguments, count, &winner);
 *   if (winner == 0) {
 *     kp_search_start(tuner, options, arguments, count, &search);
 *     do kp_search_step(search, &progress); while (progress.winner == 0);
 *     kp_search_release(search);
 *     winner = progress.winner;
 *   }
 *   kp_tuner_winner(tuner, winner, &configuration, &kernel);
 *   kp_kernel_launch(kernel, &options[configuration], arguments, count);
 */
#ifndef KERNPORT_TUNING_H
#define KERNPORT_TUNING_H

#include <kernport/kernport.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Tuners ---------------------------------------------------------------------------- */

/* A kernel, its configurations, and the winners that have been found among them. */
typedef uint64_t kp_tuner;

/* What each candidate's output is compared with. */
enum {
  KP_REFERENCE_EACH_OTHER = 0,    /* candidates that disagree are an ArgumentError */
  KP_REFERENCE_CONFIGURATION = 1, /* the output of one that is known to be right */
  KP_REFERENCE_ARRAYS = 2,        /* what kp_search_expect is given */
  KP_REFERENCE_NONE = 3           /* the output may depend on the configuration */
};

enum { KP_TUNER_NO_DISK = 1 }; /* winners are neither read from the cache nor written to it */

/* Zero all that you do not set. */
typedef struct kp_search_space {
  uint64_t struct_size; /* sizeof(kp_search_space) */
  /* The defines; then the template's leading arguments, in order, which take the place of any in
   * the kernel's name; then the names that bear only on the launch's options. */
  const char* const* names;
  uint64_t name_count;
  uint64_t define_count;
  uint64_t template_count;
  const char* const* values; /* for each configuration in turn, a text for each name */
  uint64_t configuration_count;
  uint64_t reference; /* a KP_REFERENCE_ */
  /* With KP_REFERENCE_CONFIGURATION, a text for each name, or null for any: it is the first
   * configuration that has them. */
  const char* const* reference_values;
  /* By how much reals may differ, as a fraction of the reference's largest magnitude. 0 stands for
   * the square root of their precision. */
  double tolerance;
  uint64_t flags;
} kp_search_space;

/* Builds nothing yet. Defines and template arguments need a kernel that was loaded from source.
 * The caller releases it. */
kp_status kp_tuner_create(kp_kernel kernel, const kp_search_space* space, kp_tuner* tuner);

/* The number of the winner that a search by this tuner has found for the stream's device, the
 * library's current code and the shapes and dtypes of the arguments; or 0. [starts the device] */
kp_status kp_tuner_find(kp_tuner tuner, kp_stream stream, const kp_value* arguments, uint64_t count,
                        uint64_t* winner);

/* The winner's index among the configurations, and its kernel, which the caller releases. */
kp_status kp_tuner_winner(kp_tuner tuner, uint64_t winner, uint64_t* configuration,
                          kp_kernel* kernel);

/* Describes the winner's search as JSON: {"best": an index, "remembered": whether it came from the
 * cache, "text", "candidates": [{"status", "seconds", "runs", "reason"}]}. A status is "ok",
 * "not-built", "not-launched", "faulted" or "wrong". Only the first has seconds, and no reason. */
kp_status kp_tuner_report(kp_tuner tuner, uint64_t winner, const char** json);

/* Ends the handle. [blocks] */
kp_status kp_tuner_release(kp_tuner tuner);

/* ---- Searches -------------------------------------------------------------------------- */

/* The way to one winner. One thread uses it at a time. */
typedef uint64_t kp_search;

typedef struct kp_search_progress {
  uint64_t struct_size; /* sizeof(kp_search_progress) */
  uint64_t total;       /* the candidates; 0 while a winner from the cache is being loaded */
  uint64_t built;
  uint64_t tried;
  uint64_t needs_arrays; /* if 1, call kp_search_expect before the next step */
  uint64_t winner;       /* 0 until the search has ended */
  const char* note;      /* a line on a candidate that was passed over, or the winner; or empty */
} kp_search_progress;

/* Starts the builds, side by side; or only the winner's, if the cache remembers one. `options` has
 * those of each configuration, and the first names the stream. All that `arguments` point to must
 * last until the caller has released the search. The candidates run on scratch copies, so the
 * arguments are unchanged. [blocks] [starts the device] */
kp_status kp_search_start(kp_tuner tuner, const kp_launch_options* options,
                          const kp_value* arguments, uint64_t count, kp_search* search);

/* Tries one candidate, or waits some 50 ms for a build. It fails if no candidate is left. After a
 * step that has failed or been abandoned, the search can only be released. [waits] */
kp_status kp_search_step(kp_search search, kp_search_progress* progress);

/* Gives the right output, as buffers or host arrays with the names of pointer parameters. Only
 * those are compared. [waits] */
kp_status kp_search_expect(kp_search search, const kp_value* arrays, uint64_t count);

/* Ends the handle, and stops the builds that are under way. [blocks] */
kp_status kp_search_release(kp_search search);

#ifdef __cplusplus
}
#endif

#endif
