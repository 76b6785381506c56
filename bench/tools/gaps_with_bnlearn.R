# bnlearn's side of tables with gaps.
source(file.path(Sys.getenv("BENCH_TOOLS"), "timing.R"))

# Its defaults, but for a Bayesian fit: maximum likelihood leaves holes in tables that stop its imputation.
structure_em <- function() {
  rows <- read_rows()
  timed <- best_time(function() structural.em(rows, maximize = "hc", maximize.args = list(score = "bic"), fit = "bayes"))
  list(seconds = timed$seconds, found = arcs_json(timed$result))
}

serve()
