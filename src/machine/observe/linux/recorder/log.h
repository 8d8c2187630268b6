// The log: one file that kcheck makes, and that every process of the program maps.
//
// Since it is mapped, a process keeps no descriptor for it, and what it has written outlasts a
// crash. `log.rs` reads it, and has to agree with the layout in `log.c`.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A record's offset in the log. 0 stands for none.
typedef uint32_t record_id;

// A kind and then fields of the form `key=value`, each ended by a zero byte.
struct record {
    size_t size;
    char bytes[16 << 10];
};

// Maps the log in the folder of `recorder`. Returns false if kcheck has gone.
bool open_log(const char *recorder);
// Whether a program that started now could open the log.
bool can_open_log(void);
// The folder that has the log, with a slash at its end.
const char *log_folder(void);

void start_record(struct record *record, const char *kind);
void add_number(struct record *record, const char *key, int64_t value);
// `text` may be null or damaged. A long one is cut.
void add_text(struct record *record, const char *key, const char *text);
// Adds the path as seen from the root.
void add_path(struct record *record, const char *key, const char *path);
// Appends the record, unless this process has already appended one that reads the same.
record_id write_record(const struct record *record);

// The record of this process, which all its other records name.
record_id this_process(void);
// Tells kcheck that something goes unrecorded, and why.
void report_gap(const char *reason);
// Tells kcheck that there is a new failure to read.
void count_failure(void);
// Takes `size` bytes from the budget for kept code, unless that would bring it over `limit`.
bool take_from_budget(uint64_t size, uint64_t limit);

// Shows a call as in progress until `leave_call` is given the result.
uint64_t *enter_call(record_id call);
void leave_call(uint64_t *slot);

// Whether kcheck has no other way to read what the program writes to standard error.
bool wants_error_output(void);
void copy_error_output(const char *text, size_t size);
