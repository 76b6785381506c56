# bnlearn's side of the bootstrap. What it finds is the mean number of arcs.
source(file.path(Sys.getenv("BENCH_TOOLS"), "timing.R"))

bootstrap <- function() {
  rows <- read_rows()
  timed <- best_time(function() boot.strength(rows, R = 200, algorithm = "hc", algorithm.args = list(score = "bic")))
  list(seconds = timed$seconds, found = sum(timed$result$strength) / 2)
}

serve()
