# What the R scripts share. Their arguments are the name of a job, then its options as key=value.
suppressPackageStartupMessages(library(bnlearn))

read_rows <- function() {
  columns <- strsplit(readLines("columns.tsv"), "\t", fixed = TRUE)
  count <- file.size("rows.bin") / 8 / length(columns)
  cells <- file("rows.bin", "rb")
  on.exit(close(cells))
  rows <- lapply(columns, function(column) {
    values <- readBin(cells, "double", count)
    if (length(column) == 1) return(values)
    values[values == 0] <- NA
    structure(as.integer(values), levels = column[-1], class = "factor")
  })
  names(rows) <- sapply(columns, `[`, 1)
  list2DF(rows)
}

# The shortest of as many calls as fit in a second, and the last result.
best_time <- function(call) {
  times <- c()
  while (length(times) < 20 && sum(times) < 1) {
    start <- Sys.time()
    result <- suppressWarnings(call())
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  list(seconds = min(times), result = result)
}

arcs_json <- function(graph) {
  paste0("[", paste(sprintf('["%s","%s"]', graph$arcs[, 1], graph$arcs[, 2]), collapse = ","), "]")
}

# Runs a function that gives its seconds, and what it found as JSON text.
serve <- function() {
  arguments <- commandArgs(trailingOnly = TRUE)
  options <- setNames(as.list(sub("^[^=]*=", "", arguments[-1])), sub("=.*", "", arguments[-1]))
  done <- do.call(arguments[1], options)
  status <- if (file.exists("/proc/self/status")) grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)
  megabytes <- if (length(status)) as.numeric(gsub("\\D", "", status)) / 1024 else "null"
  writeLines(sprintf('{"seconds": %.6g, "megabytes": %s, "found": %s}', done$seconds, megabytes, done$found), "result.json")
}
