/* Drops the oldest intervals of a recording that is being written. */
#pragma once

#include "record/writer.h"

/*
 * Keeps the newest intervals that cover span_ns, as far as they fit in so many bytes. A new file
 * takes the old one's name in one step, so a reader or a crash finds one or the other whole.
 */
bool trim_recording(struct writer *writer, uint64_t span_ns, uint64_t bytes);
