# bnlearn's side of structure learning.
source(file.path(Sys.getenv("BENCH_TOOLS"), "timing.R"))

learner <- function(method, arguments) {
  switch(method,
    hc = function(rows) do.call(hc, c(list(rows), arguments)),
    tabu = function(rows) do.call(tabu, c(list(rows), arguments)),
    mmhc = function(rows) mmhc(rows, maximize.args = arguments),
    rsmax2 = function(rows) rsmax2(rows, maximize.args = arguments),
    pc = pc.stable
  )
}

learn <- function(method, score = "bic", continuous = NULL) {
  rows <- read_rows()
  search <- learner(method, list(score = if (is.null(continuous)) score else paste0(score, "-g")))
  timed <- best_time(function() search(rows))
  list(seconds = timed$seconds, found = arcs_json(timed$result))
}

serve()
