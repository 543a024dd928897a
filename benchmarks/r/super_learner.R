# Processor seconds of one SuperLearner call, for each library given after the file and the folds.
suppressMessages({library(SuperLearner); library(ranger); library(glmnet); library(earth)})
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1])
family <- if (all(data$y %in% 0:1)) binomial() else gaussian()
# The wrapper prints its progress unless told not to.
SL.ranger <- function(...) SuperLearner::SL.ranger(..., verbose = FALSE)

seconds <- function(learners) {
  once <- function() {
    used <- system.time(gcFirst = FALSE, suppressWarnings(SuperLearner(
      data$y, data[names(data) != "y"], family = family, SL.library = paste0("SL.", learners),
      cvControl = list(V = as.integer(arguments[2])), env = globalenv()
    )))
    used[["user.self"]] + used[["sys.self"]]
  }
  times <- once()
  while (length(times) < 4 && sum(times) < 1.5) times <- c(times, once())
  min(times)
}

set.seed(1)
cat(sapply(strsplit(arguments[-(1:2)], ","), seconds), sep = "\n")
