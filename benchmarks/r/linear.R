# Seconds that SuperLearner's wrappers take to fit and predict a file of doubles, outcome first.
# The one argument is a CSV of cases: file, rows, family, wrapper.
suppressMessages({library(SuperLearner); library(glmnet)})
arguments <- commandArgs(trailingOnly = TRUE)
cases <- read.csv(arguments[1])

seconds <- function(file, rows, family, wrapper) {
  table <- matrix(readBin(file, "double", file.size(file) / 8), nrow = rows, byrow = TRUE)
  x <- as.data.frame(table[, -1])
  once <- function() {
    started <- Sys.time()
    suppressWarnings(get(wrapper)(
      Y = table[, 1], X = x, newX = x, family = get(family)(), obsWeights = rep(1, rows)
    ))
    as.numeric(Sys.time() - started, units = "secs")
  }
  times <- once()
  while (length(times) < 5 && sum(times) < 0.5) times <- c(times, once())
  min(times)
}

set.seed(1)
cat(mapply(seconds, cases$file, cases$rows, cases$family, cases$wrapper), sep = "\n")
