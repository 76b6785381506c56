# The study's loop in bnlearn. It only samples, learns and takes the SHD: it is spared the other measures.
source(file.path(Sys.getenv("BENCH_TOOLS"), "timing.R"))

loop <- function(sizes, methods, repeats, seed) {
  set.seed(as.integer(seed))
  net <- read.bif("net.bif")
  truth <- bn.net(net)
  scores <- list(
    "k2" = list(score = "k2"), "bdeu" = list(score = "bde", iss = 1), "bdeu(ess=10)" = list(score = "bde", iss = 10),
    "aic" = list(score = "aic"), "bic" = list(score = "bic")
  )
  totals <- c()
  start <- Sys.time()
  for (size in as.integer(strsplit(sizes, ",")[[1]])) for (turn in seq_len(as.integer(repeats))) {
    drawn <- rbn(net, size)
    drawn <- drawn[sample(ncol(drawn))]
    for (method in strsplit(methods, ",")[[1]]) for (score in names(scores)) {
      options <- if (method %in% c("hc", "tabu")) scores[[score]] else list(maximize.args = scores[[score]])
      found <- suppressWarnings(do.call(method, c(list(quote(drawn)), options)))
      cell <- paste(size, method, score)
      totals[cell] <- sum(totals[cell], shd(found, truth), na.rm = TRUE)
    }
  }
  means <- sprintf('"%s": %g', names(totals), totals / as.integer(repeats))
  list(seconds = as.numeric(Sys.time() - start, units = "secs"), found = paste0("{", paste(means, collapse = ","), "}"))
}

serve()
