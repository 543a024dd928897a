# Writes the files beside this script: Rscript make.R, from this folder.
# Needs SuperLearner, ranger, earth, rpart, ipred and randomForest.
suppressMessages(library(SuperLearner))

set.seed(7)
x1 <- rnorm(1000)
x2 <- rbinom(1000, 1, plogis(10 * x1))
x3 <- rbinom(1000, 1, plogis(x1 * x2 + 0.5 * x2))
x4 <- rnorm(1000, x1 * x2, 0.5 * x3)
slides <- data.frame(y = x1 + x2 + x2 * x3 + sin(x4), x1, x2, x3, x4)

u <- matrix(runif(300 * 7), 300)
friedman <- data.frame(
  y = 10 * sin(pi * u[, 1] * u[, 2]) + 20 * (u[, 3] - 0.5)^2 + 10 * u[, 4] + 5 * u[, 5] + rnorm(300), u
)

w <- cbind(rnorm(500), rnorm(500), rbinom(500, 1, 0.5), rnorm(500))
logit <- -0.5 + 0.8 * w[, 1] + 0.5 * w[, 2]^2 + 0.3 * w[, 3] - 0.4 * w[, 1] * w[, 2] + 0.2 * w[, 4]
curved <- data.frame(y = rbinom(500, 1, plogis(logit)), w)

d <- cbind(rbinom(500, 1, 0.5), rbinom(500, 1, 0.65), round(runif(500, 0, 4)), round(runif(500, 0, 5)))
logit <- -4 + 0.5 * d[, 2] + 0.25 * d[, 3] + 0.6 * d[, 4] + 0.4 * d[, 2] * d[, 4]
tied <- data.frame(y = rbinom(500, 1, plogis(logit)), d)

risks <- kept <- NULL
for (name in c("slides", "friedman", "curved", "tied")) {
  data <- round(get(name), 3)
  y <- data$y
  x <- data[-1]
  family <- if (all(y %in% 0:1)) binomial() else gaussian()
  fold <- rep(0:4, length.out = length(y))
  predict_with <- function(wrapper, train, test, ...) {
    weights <- rep(1, length(y))[train]
    as.vector(wrapper(y[train], x[train, ], x[test, ], family, obsWeights = weights, ...)$pred)
  }
  out_of_fold <- function(wrapper, ...) {
    unsplit(lapply(0:4, function(k) predict_with(wrapper, fold != k, fold == k, ...)), fold)
  }
  for (learner in c("ranger", "earth", "rpart", "ipredbagg")) {
    risk <- mean((y - out_of_fold(get(paste0("SL.", learner))))^2)
    risks <- rbind(risks, data.frame(data = name, learner, risk))
  }
  columns <- screen.randomForest(y, x, family, nVar = if (name == "friedman") 5 else 2)
  kept <- rbind(kept, data.frame(data = name, column = which(columns) - 1))
  # Fitted without fold 0 and predicting every row, so both seen and unseen rows are compared.
  everywhere <- function(wrapper, ...) round(predict_with(wrapper, fold != 0, TRUE, ...), 4)
  data$ranger <- everywhere(SL.ranger, num.trees = 2000)
  data$ranger_again <- everywhere(SL.ranger, num.trees = 2000)
  data$rpart <- everywhere(SL.rpart)
  write.csv(data, paste0(name, ".csv"), row.names = FALSE, quote = FALSE)
}
write.csv(risks, "risks.csv", row.names = FALSE, quote = FALSE)
write.csv(kept, "screen.csv", row.names = FALSE, quote = FALSE)
