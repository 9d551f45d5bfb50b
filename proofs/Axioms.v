(* Prints what each theorem rests on. Compile Theorems.v first. *)
Require Import Theorems.
Import Theorems.Theorems.

Definition all :=
  (first_integrals, first_integrals_of_2_11, integrals_in_logits, decay_law, distance_decays,
   lyapunov, cost_never_rises, null_space_law, softmax_sum_law, balance_law).

Print Assumptions all.
