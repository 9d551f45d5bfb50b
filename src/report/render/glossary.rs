//! What the letters in a report stand for.

pub const GLOSSARY: [(&str, &str); 6] = [
    ("E", "the cost that training lowers: the model's loss on the samples, with any weight decay."),
    (
        "D, Ker G",
        "D has a row for each feature and a column for each of the N samples. Ker G is its kernel: the combinations of samples in which every feature cancels.",
    ),
    (
        "H",
        "the first integrals: those combinations of the first layer's logits. The flow keeps them, and the observer lets them fall as e^(-kt).",
    ),
    ("Γ₀", "the states with H = 0, which are those that some weights give."),
    ("r", "the distance of the logits from Γ₀."),
    ("k", "the rate of the observer, a flow that also draws the state to Γ₀."),
];
