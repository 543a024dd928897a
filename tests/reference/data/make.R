# Writes values.tsv and draws.csv. Run from this folder: Rscript make.R
x <- c(-2.5, -1, 0, 0.5, 1.5, 3)
texts <- c(
  "-2^2", "2^-1", "2^3^2", "2^-1^2", "2^-1*3", "-x^2", "x**2", "- -x", "+x", "1 - x - 2", "12/x/2",
  "1 - (x - 2)", "2*-x", "-x %% 2", "x %% -2", "x %/% 2", "-7 %/% 2", "2*x %% 2", "x^2 %% 2",
  "1 %% 0.1", "1 %/% 0.1", "x %% 0", "x %/% 0", "x^0.5", "0^x", "!x", "!x > 0", "!x == 0 & x > 1",
  "1 + !x + 1", "x > 0 | x < -2 & x > 1", "x > 0 & x < 1 | x == 3", "TRUE && FALSE || TRUE",
  "(x > 0) == (x > 1)", "x + 1 > 2*x", "TRUE + TRUE*x", "xor(x > 0, x > 1)", "x & 2",
  "log(x) > 0", "log(x) > 0 & x > 0", "log(x) > 0 | x < 0", "log(x) > 0 | x > 0", "!log(x)",
  "x %in% c(-1, 3)", "!x %in% 0:3", "2*x %in% c(0.5)", "x %in% -1:1", "-x %in% 1", "pi*x", "1e-3*x",
  ".5 + 5. + 2L + 1E+2", "round(x)", "round(x/10, 2)", "round(0.15, 1)", "round(0.25, 1)",
  "round(0.35, 1)", "round(2.675, 2)", "round(x*110, -1)", "round(digits = 1, x = x/3)",
  "round(x, 400)", "round(x, -400)", "floor(x)", "ceiling(x)", "trunc(x)", "as.integer(x)",
  "as.numeric(x > 0)", "I(x^2)", "sign(x)", "abs(x)", "sqrt(x)", "exp(x)", "expm1(x)", "log(x)",
  "log(x, 10)", "log(base = 2, x)", "log1p(x)", "log2(x)", "log10(x)", "sin(x)", "cos(x)", "tan(x)",
  "asin(x)", "acos(x)", "atan(x)", "atan2(x, 2)", "sinh(x)", "cosh(x)", "tanh(x)", "plogis(x)",
  "plogis(400*x)", "plogis(x, 1, scale = 2)", "qlogis(x)", "pnorm(x)", "pnorm(x, sd = 2)",
  "qnorm(x)", "qnorm(0.1, x, 2)", "dnorm(x, 1, 2)", "pmin(x, 1, -x)", "pmax(x, 0)",
  "pmax(log(x), 0)", "ifelse(x > 0, log(x), -1)", "ifelse(x, 1, 2)", "ifelse(log(x) > 0, 1, 2)",
  "ifelse(no = 1, yes = x, test = x > 0)", "ifelse(x > 0, 'a', 'b') == 'a'"
)
values <- sapply(texts, function(text) {
  value <- as.numeric(suppressWarnings(eval(parse(text = text))))
  paste(sub("^NA$", "NaN", sprintf("%.17g", rep_len(value, length(x)))), collapse = "\t")
})
writeLines(paste(texts, values, sep = "\t"), "values.tsv")

set.seed(-12)
n <- 12
a <- rnorm(n, 1, 2)
b <- rbinom(n, 1, pmin(1, pmax(0, a / 2)))
c <- rnorm(n, runif(n, 0, b), b)
d <- ifelse(a > 100, rnorm(n), rlnorm(n, a, 0.5))
e <- ifelse(a > 0, suppressWarnings(rnorm(n, 0, a)), rlogis(n, 1, 2))
f <- rbinom(n, 1, 0.7) + runif(n, -1, 1) * rbinom(n, 1, 0.5)
draws <- lapply(data.frame(a, b, c, d, e, f), function(column) sprintf("%.17g", column))
write.csv(draws, "draws.csv", row.names = FALSE, quote = FALSE)
