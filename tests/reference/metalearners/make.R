# Writes each data set's out-of-fold predictions, and R's weights and risks on them.
# Run in this folder, with SuperLearner, ranger, glmnet, earth, quadprog and cvAUC: Rscript make.R
suppressMessages(library(SuperLearner))

set.seed(7)
x1 <- rnorm(1000)
x2 <- rbinom(1000, 1, plogis(10 * x1))
x3 <- rbinom(1000, 1, plogis(x1 * x2 + 0.5 * x2))
x4 <- rnorm(1000, x1 * x2, 0.5 * x3)
slides <- list(x = data.frame(x1, x2, x3, x4), y = x1 + x2 + x2 * x3 + sin(x4))

n <- 200
x <- data.frame(a = rnorm(n), b = runif(n, -2, 2), c = rexp(n), d = rbinom(n, 1, 0.5))
sets <- list(
  slides = slides,
  curved = list(x = x, y = with(x, 50 + 3 * a + 2 * sin(2 * b) + c * d + rnorm(n, sd = 2))),
  common = list(x = x, y = with(x, rbinom(n, 1, plogis(1.2 * a + b * d - 0.5 * b^2 + 0.5)))),
  rare = list(x = x, y = with(x, rbinom(n, 1, plogis(-3 + a + 1.5 * (b > 1) + 0.5 * c))))
)

rows <- list()
for (set in names(sets)) {
  y <- round(sets[[set]]$y, 4)
  binary <- all(y %in% 0:1)
  learners <- c("SL.ranger", "SL.glmnet", "SL.earth", if (set != "slides") c("SL.glm", "SL.mean"))
  z <- suppressWarnings(SuperLearner(
    y, sets[[set]]$x, family = if (binary) binomial() else gaussian(), SL.library = learners
  ))$Z
  z <- round(z, 4)
  if (binary) z <- pmin(pmax(z, 0.0001), 0.9999)
  colnames(z) <- sub("SL.", "", learners)
  write.csv(data.frame(y, z), paste0(set, ".csv"), row.names = FALSE, quote = FALSE)

  for (method in c("NNLS", "CC_LS", if (binary) c("NNloglik", "AUC"))) {
    # R's AUC takes no account of weights.
    for (weighted in c(FALSE, if (method != "AUC") TRUE)) {
      weights <- if (weighted) seq_along(y) %% 3 + 1 else rep(1, length(y))
      metalearner <- get(paste0("method.", method))()
      control <- SuperLearner.control()
      found <- metalearner$computeCoef(
        Z = z, Y = y, libraryNames = learners, obsWeights = weights / mean(weights),
        control = control, verbose = FALSE
      )
      rows[[length(rows) + 1]] <- data.frame(
        set, method = paste0("method.", method), weighted, learner = colnames(z),
        weight = signif(found$coef, 9), risk = signif(found$cvRisk, 9),
        first_prediction = signif(metalearner$computePred(z, found$coef, control = control)[1], 9)
      )
    }
  }
}
write.csv(do.call(rbind, rows), "weights.csv", row.names = FALSE, quote = FALSE)
