"""Where a fitted model meets a design: results, comparison, refitting, sensitivity and genes."""
