# Makes the files beside it. Run `Rscript make.R` here, with SuperLearner, glmnet, gam and MASS.
suppressMessages({library(SuperLearner); library(glmnet)})
set.seed(1)
n <- 200

slides <- function() {
  x1 <- rnorm(n)
  x2 <- rbinom(n, 1, plogis(10 * x1))
  x3 <- rbinom(n, 1, plogis(x1 * x2 + 0.5 * x2))
  x4 <- rnorm(n, x1 * x2, 0.5 * x3)
  data.frame(y = x1 + x2 + x2 * x3 + sin(x4), weight = 1, x1, x2, x3, x4)
}
blog <- function() {
  x1 <- rnorm(n); x2 <- rnorm(n); x3 <- rbinom(n, 1, 0.5); x4 <- rnorm(n)
  logit <- -0.5 + 0.8 * x1 + 0.5 * x2^2 + 0.3 * x3 - 0.4 * x1 * x2 + 0.2 * x4
  data.frame(y = rbinom(n, 1, plogis(logit)), weight = 1, x1, x2, x3, x4)
}
# Weighted, with a long tail, a count, a score of five values and two columns of noise.
skewed <- function() {
  x1 <- rlnorm(n); x2 <- rpois(n, 3); x3 <- sample(0:4, n, TRUE); x4 <- runif(n, 40, 80)
  y <- 5 * log(x1) + (x3 - 2)^2 + 0.2 * x4 + rnorm(n, 0, 3)
  data.frame(y, weight = sample(3, n, TRUE), x1, x2, x3, x4, x5 = x4 + rnorm(n, 0, 5), x6 = rnorm(n))
}
# Weighted and binary, with a year, its square, and columns of very different scales.
calendar <- function() {
  x1 <- sample(1995:2020, n, TRUE); x3 <- rnorm(n); x4 <- rnorm(n)
  logit <- -1 + 0.01 * (x1 - 2005)^2 + x3 - 0.5 * x4
  data.frame(
    y = rbinom(n, 1, plogis(logit)), weight = sample(3, n, TRUE),
    x1, x2 = x1^2, x3 = x3 * 1e-5, x4 = x4 * 1e6
  )
}

numbers <- function(...) paste(sprintf("%.10g", c(...)), collapse = " ")
lines <- character()
record <- function(key, ...) lines <<- c(lines, paste0(paste(key, collapse = " "), ": ", numbers(...)))

for (name in c("slides", "blog", "skewed", "calendar")) {
  data <- as.data.frame(lapply(get(name)(), signif, if (name == "calendar") 7 else 4))
  write.csv(data, paste0(name, ".csv"), row.names = FALSE, quote = FALSE)
  y <- data$y; w <- data$weight; x <- data[-(1:2)]
  family <- if (all(y %in% 0:1)) binomial() else gaussian()
  fold <- (seq_len(n) - 1) %% 5

  for (learner in c("glm", "lm", "glm.interaction", "gam", "glmnet", "ridge")) {
    # SL.ridge ignores weights and refuses a binary outcome.
    if (learner == "ridge" && name != "slides") next
    predicted <- numeric(n)
    for (held in split(seq_len(n), fold)) {
      predicted[held] <- suppressWarnings(get(paste0("SL.", learner))(
        Y = y[-held], X = x[-held, ], newX = x[held, ], family = family, obsWeights = w[-held]
      ))$pred
    }
    record(c(name, learner, "risk"), weighted.mean((y - predicted)^2, w))
    record(c(name, learner, "first"), predicted[1:8])
  }

  for (alpha in c(1, 0.5, 0)) {
    fit <- glmnet(as.matrix(x), y, family$family, w, alpha = alpha)
    record(c(name, alpha, "lambda"), length(fit$lambda), fit$lambda[1:2])
    exact <- glmnet(
      as.matrix(x), y, family$family, w, alpha = alpha, lambda = c(0.1, 0.01),
      control = list(thresh = 1e-20, maxit = 1e8)
    )
    record(c(name, alpha, "coefficients"), as.matrix(coef(exact)))
  }
  losses <- c("deviance", "mse", "mae", if (family$family == "binomial") c("class", "auc"))
  for (loss in losses) {
    cv <- cv.glmnet(as.matrix(x), y, w, family = family$family, foldid = fold + 1, type.measure = loss)
    record(c(name, loss, "cv"), rbind(cv$lambda, cv$cvm, cv$cvsd)[, c(3, 10, 20)])
  }

  for (method in c("pearson", "spearman")) {
    record(c(name, method, "corP"), which(suppressWarnings(screen.corP(y, x, method = method))))
    record(c(name, method, "corRank"), which(suppressWarnings(screen.corRank(y, x, method = method))))
  }
}

data <- read.csv("slides.csv")
formulas <- c("x2 + x4", "x1 + x2 + x1*x3 + sin(x4)", "x1*x2*x3", "0 + x1 + I(x4^2)", "poly(x1, 3):x2")
for (formula in formulas) {
  fit <- glm(as.formula(paste("y ~", formula)), data = data[-(1:8), ])
  record(c("slides", gsub("[ :]", "", formula), "formula"), predict(fit, data[1:8, ]))
}
writeLines(lines, "fits.txt")

# Each column of a model matrix is recorded as one weighted sum of its rows.
data <- data.frame(
  a = round(rnorm(24), 1), b = round(runif(24, 1, 3), 1), k = rep(c(2, 5, 7, 2), 6),
  site = rep(c("east", "north", "west"), 8), sex = rep(c("f", "m"), each = 12)
)
write.csv(data, "mixed.csv", row.names = FALSE, quote = FALSE)
formulas <- c(
  ".", ".^2", ". - b", ".^2 - a:b - site:sex", "a*b*k", "a:b + b + a", "b:a + a:b", "(a + b + k)^2",
  "(a + b + k)^3", "a^2", "(a + b):(k + site)", "(a + b)*(k + sex)", "a*b - a", "a - a + a",
  "a + (b - a)", "a/b", "(a + b)/site", "site/a", "a - 1", "-1 + a", "0 + a + 1", "a - 0", "1",
  "0 + site + sex", "0 + a + a:site", "0 + a:b + site:sex", "site:sex", "site + site:sex", "site*sex",
  "a:site", "a + a:site", "site + a:site", "a:b + a:site", "a:b:site + a:b", "a*site*sex - a:sex",
  "I(a^2) + log(b) + sin(a):k", "I(a*b) + I(a + 1)", "I(a > 0)", "I(a > 0):b", "0 + I(a > 0 & b < 2)",
  "(a > 0)*b", "as.numeric(a > 0):b", "factor(k)", "factor(k):a", "factor(k)*sex",
  "I(site == 'west') + a", "ifelse(a > 0, 'up', 'down'):b", "poly(a, 3, raw = TRUE)*sex",
  "pmin(a, 0) + exp(b/2)"
)
sums <- vapply(formulas, function(formula) {
  numbers(sqrt(1:24) %*% model.matrix(as.formula(paste("~", formula)), data))
}, "")
writeLines(paste0(formulas, ": ", sums), "model_matrices.txt")
