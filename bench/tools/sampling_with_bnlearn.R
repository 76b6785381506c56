# bnlearn's side of sampling.
source(file.path(Sys.getenv("BENCH_TOOLS"), "timing.R"))

fitted_to_rows <- function(links) {
  rows <- read_rows()
  graph <- empty.graph(names(rows))
  arcs(graph) <- do.call(rbind, strsplit(strsplit(links, ",")[[1]], ">"))
  bn.fit(graph, rows)
}

draw <- function(n, seed, arcs = NULL) {
  net <- if (is.null(arcs)) read.bif("net.bif") else fitted_to_rows(arcs)
  set.seed(as.integer(seed))
  timed <- best_time(function() rbn(net, as.integer(n)))
  list(seconds = timed$seconds, found = nrow(timed$result))
}

serve()
