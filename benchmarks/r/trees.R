# Prints the seconds that SL.ranger or SL.earth takes on each file of a folder, in order of name.
# A file holds doubles: the rows, the trees (0 for earth), the outcome, and then each column.
suppressMessages({library(SuperLearner); library(ranger); library(earth)})

for (file in list.files(commandArgs(trailingOnly = TRUE), full.names = TRUE)) {
  numbers <- readBin(file, "double", file.size(file) / 8)
  data <- as.data.frame(matrix(numbers[-(1:2)], nrow = numbers[1]))
  given <- list(
    Y = data[[1]], X = data[-1], newX = data[-1], obsWeights = rep(1, nrow(data)),
    family = if (all(data[[1]] %in% 0:1)) binomial() else gaussian(),
    num.trees = numbers[2], verbose = FALSE
  )
  wrapper <- if (numbers[2] > 0) SL.ranger else SL.earth
  least <- Inf
  for (attempt in 1:5) {
    before <- as.numeric(Sys.time())
    suppressWarnings(do.call(wrapper, given, quote = TRUE))
    least <- min(least, as.numeric(Sys.time()) - before)
    if (least * attempt > 0.2) break
  }
  writeLines(format(least))
}
