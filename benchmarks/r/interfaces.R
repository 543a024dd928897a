# The jobs of `sltmle fit` and `sltmle estimate` in R. Prints the seconds of the call alone.
# usage: Rscript interfaces.R fit|estimate DATA.csv LEARNERS REPEATS
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(SuperLearner))
data <- read.csv(arguments[2])
learners <- paste0("SL.", strsplit(arguments[3], ",")[[1]])
covariates <- data[setdiff(names(data), c("A", "Y"))]
family <- if (all(data$Y %in% 0:1)) "binomial" else "gaussian"

once <- function() {
  if (arguments[1] == "fit") {
    SuperLearner(data$Y, data[names(data) != "Y"], family = family, SL.library = learners)
  } else {
    tmle::tmle(data$Y, data$A, covariates, family = family, Q.SL.library = learners,
      g.SL.library = learners, V.Q = 5, V.g = 5, cvQinit = FALSE, prescreenW.g = FALSE,
      evalATT = FALSE, B = 1)
  }
}

set.seed(1)
if (arguments[1] == "estimate") invisible(suppressMessages(loadNamespace("tmle")))
times <- replicate(as.integer(arguments[4]), system.time(suppressWarnings(once()))[["elapsed"]])
cat(min(times))
