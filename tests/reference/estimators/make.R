# Writes data.csv and tmle.csv. Run in this folder, with tmle 2.1.1: Rscript make.R
suppressMessages(library(tmle))
set.seed(1)
n <- 200
d <- data.frame(W1 = round(rnorm(n), 3), W2 = round(rnorm(n), 3), W3 = rbinom(n, 1, 0.4))
d$A <- with(d, rbinom(n, 1, plogis(-0.4 + 1.4 * W1 - 0.6 * W2 + 0.5 * W1 * W3)))
d$binary <- with(d, rbinom(n, 1, plogis(-0.8 + 0.7 * A + 1.6 * W1 + W2 - 0.4 * W2^2)))
# Squashed, so that a linear model predicts beyond the outcome's range.
d$continuous <- with(d, round(20 + 8 * tanh(0.4 * A + W1 + 0.5 * W2 + rnorm(n, sd = 0.4)), 3))

d$g <- fitted(glm(A ~ W1 + W2 + W3, binomial, d))
families <- c(binary = "binomial", continuous = "gaussian")
for (outcome in names(families)) {
  model <- glm(reformulate(c("A", "W1", "W2", "W3"), outcome), families[[outcome]], d)
  for (arm in 0:1) {
    d[[paste0(outcome, "_q", arm)]] <- predict(model, transform(d, A = arm), type = "response")
  }
}
write.csv(signif(d, 12), "data.csv", row.names = FALSE, quote = FALSE)

bounds <- list(
  default = list(g = NULL, q = 0.0005),
  floor = list(g = 0.15, q = 0.05),
  range = list(g = c(0.1, 0.9), q = 0.01)
)
rows <- list()
keep <- function(...) rows[[length(rows) + 1]] <<- data.frame(...)
for (outcome in names(families)) for (bound in names(bounds)) {
  for (fluctuation in c("weighted", "covariate")) {
    found <- tmle(
      d[[outcome]], d$A, d[c("W1", "W2", "W3")], family = families[[outcome]],
      Qform = "Y ~ A + W1 + W2 + W3", gform = "A ~ W1 + W2 + W3",
      gbound = bounds[[bound]]$g, alpha = 1 - bounds[[bound]]$q, cvQinit = FALSE,
      target.gwt = fluctuation == "weighted", prescreenW.g = FALSE, evalATT = FALSE
    )$estimates
    for (estimand in c("ate", if (outcome == "binary") c("rr", "or"))) {
      result <- found[[toupper(estimand)]]
      variance <- if (estimand == "ate") result$var.psi else result$var.log.psi
      keep(
        outcome, bound, fluctuation, estimand, estimate = result[["psi"]], se = sqrt(variance),
        ci_lower = result$CI[1], ci_upper = result$CI[2], p_value = result$pvalue
      )
    }
  }
}

# The fluctuation on one clever covariate, which R's tmle does not offer.
clip <- function(x, low) pmin(pmax(x, low), 1 - low)
g <- clip(d$g, 0.1)
logit_q1 <- qlogis(clip(d$binary_q1, 0.01))
logit_q0 <- qlogis(clip(d$binary_q0, 0.01))
h <- d$A / g - (1 - d$A) / (1 - g)
epsilon <- coef(glm(d$binary ~ -1 + h, binomial, offset = ifelse(d$A == 1, logit_q1, logit_q0)))
q1 <- plogis(logit_q1 + epsilon / g)
q0 <- plogis(logit_q0 - epsilon / (1 - g))
ate <- mean(q1 - q0)
se <- sd(h * (d$binary - ifelse(d$A == 1, q1, q0)) + q1 - q0 - ate) / sqrt(n)
keep(
  outcome = "binary", bound = "range", fluctuation = "single", estimand = "ate", estimate = ate, se,
  ci_lower = ate - qnorm(0.975) * se, ci_upper = ate + qnorm(0.975) * se,
  p_value = 2 * pnorm(-abs(ate / se))
)
write.csv(do.call(rbind, rows), "tmle.csv", row.names = FALSE, quote = FALSE)
