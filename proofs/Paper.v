(* Written by overfly, script version 1. Compile it with coqc; the real part needs Coq-Interval. *)
Require Import List ZArith.
Import ListNotations.

Module Kernel.
Open Scope Z_scope.

Definition dot (a b : list Z) := fold_right Z.add 0 (map (fun p => fst p * snd p) (combine a b)).
Definition pick (places : list nat) (a : list Z) := map (fun i => nth i a 0) places.
Definition diagonal (d : Z) (n : nat) :=
  map (fun i => map (fun j => if Nat.eqb i j then d else 0) (seq 0 n)) (seq 0 n).

(* One row for each feature, multiplied by its denominator, which leaves the kernel as it is. *)
Definition D : list (list Z) := [
  [79; -45; 70; -18; -76]].

Definition kernel : list (list Z) := [
  [45; 79; 0; 0; 0];
  [-70; 0; 79; 0; 0];
  [18; 0; 0; 79; 0];
  [76; 0; 0; 0; 79]].

Theorem sizes :
  forallb (fun row => Nat.eqb (length row) 5) (D ++ kernel) = true
  /\ length kernel = 4%nat /\ (1 + 4 = 5)%nat.
Proof. vm_compute. auto. Qed.

Theorem kernel_is_annihilated :
  forallb (fun c => forallb (fun row => dot row c =? 0) D) kernel = true.
Proof. vm_compute. reflexivity. Qed.

(* On the free samples the vectors are a multiple of the identity, so they are independent. *)
Theorem kernel_is_independent :
  map (pick [1; 2; 3; 4]%nat) kernel = diagonal 79 4 /\ 79 <> 0.
Proof. split; [vm_compute; reflexivity | discriminate]. Qed.

(* A block of D is invertible, so the rank is at least 1 and the kernel has no more vectors. *)
Definition block := map (fun f => pick [0]%nat (nth f D [])) [0]%nat.

Definition inverse_columns : list (list Z) := [
  [1]].

Theorem block_is_invertible :
  map (fun row => map (dot row) inverse_columns) block = diagonal 79 1
  /\ 79 <> 0.
Proof. split; [vm_compute; reflexivity | discriminate]. Qed.

End Kernel.

Require Import Reals Lra.
Open Scope R_scope.

(* Each sample's feature and target. *)
Definition samples : list (R * R) := [
  (0.79, (-0.05));
  ((-0.45), (-0.84));
  (0.7, (-0.11));
  ((-0.18), 0.61);
  ((-0.76), (-0.83))].

(* The kernel above is that of these samples. *)
Theorem samples_are_D : map fst samples = map (fun x => 0.01 * IZR x) (nth 0 Kernel.D []).
Proof. cbv [samples Kernel.D map fst nth]. repeat (apply f_equal2; [lra |]). reflexivity. Qed.

From Coquelicot Require Import Coquelicot.
From Interval Require Import Tactic.

Definition sigmoid t := / (1 + exp (- t)).
Definition cost a p x := (p - sigmoid (a * x)) ^ 2 / 2.
Definition slope a p x := a * (sigmoid (a * x) - p) * sigmoid (a * x) * (1 - sigmoid (a * x)).

Fixpoint total (f : R -> R -> R -> R) (l : list (R * R)) x :=
  match l with
  | [] => 0
  | (a, p) :: rest => f a p x + total f rest x
  end.

Definition E := total cost samples.
Definition E' := total slope samples.

Lemma denominator_not_zero t : 1 + exp t <> 0.
Proof. pose proof (exp_pos t). lra. Qed.

Theorem E'_is_the_derivative x : is_derive E x (E' x).
Proof.
  unfold E, E'. induction samples as [| [a p] rest IH]; simpl.
  - apply @is_derive_const.
  - apply @is_derive_plus; [| exact IH]. unfold cost, slope, sigmoid.
    auto_derive; [| field]; repeat split; apply denominator_not_zero.
Qed.

Lemma E'_is_continuous : continuity E'.
Proof.
  intro x. apply continuity_pt_filterlim. apply (ex_derive_continuous E').
  unfold E'. induction samples as [| [a p] rest IH]; simpl.
  - apply @ex_derive_const.
  - apply @ex_derive_plus; [| exact IH]. unfold slope, sigmoid.
    auto_derive; repeat split; apply denominator_not_zero.
Qed.

Lemma sign_change a b :
  a <= b -> (E' a < 0 < E' b) \/ (E' b < 0 < E' a) -> exists x, a <= x <= b /\ E' x = 0.
Proof.
  intros order signs. destruct (IVT_cor E' a b E'_is_continuous order) as [x found].
  - destruct signs; nra.
  - exists x. exact found.
Qed.

Ltac expand := cbv [E E' total samples cost slope sigmoid].

(* Critical point 1, a minimum. *)
Theorem critical_point_1 :
  exists x, 2.51046016722247734943 <= x <= 2.510460167222477349431 /\ E' x = 0.
Proof.
  apply sign_change; [lra | left]. expand. split; interval with (i_prec 272).
Qed.

(* Critical point 2, a maximum. *)
Theorem critical_point_2 :
  exists x, 3.775496952496344383141 <= x <= 3.775496952496344383142 /\ E' x = 0.
Proof.
  apply sign_change; [lra | right]. expand. split; interval with (i_prec 272).
Qed.

(* Critical point 3, a minimum. *)
Theorem critical_point_3 :
  exists x, 6.067944206234885534622 <= x <= 6.067944206234885534623 /\ E' x = 0.
Proof.
  apply sign_change; [lra | left]. expand. split; interval with (i_prec 272).
Qed.

Ltac bound x := expand; interval with (i_prec 104, i_bisect x, i_taylor x, i_degree 8, i_depth 80).

Lemma low_inside : E 6.067944206 < 1.9662677751733098.
Proof. expand. interval with (i_prec 104). Qed.

Lemma high_outside x : x <= 6.067943 \/ 6.067946 <= x -> 1.9662677751733098 <= E x.
Proof.
  intros [left | right].
  - destruct (Rle_dec x (- 26)).
    + clear left. expand. interval with (i_prec 104).
    + assert (- 26 <= x <= 6.067943) by lra. clear - H. bound x.
  - destruct (Rle_dec 26 x).
    + clear right. expand. interval with (i_prec 104).
    + assert (6.067946 <= x <= 26) by lra. clear - H. bound x.
Qed.

(* Nowhere is E lower than near critical point 3. *)
Theorem nowhere_lower x : exists y, 6.067943 <= y <= 6.067946 /\ E y <= E x.
Proof.
  destruct (Rle_dec x 6.067943); [| destruct (Rle_dec 6.067946 x); [| exists x; lra]];
    exists 6.067944206; pose proof low_inside; pose proof (high_outside x); lra.
Qed.

Theorem least_cost x : 1.9662677751733089 <= E x.
Proof.
  destruct (nowhere_lower x) as [y [inside lower]]. apply Rle_trans with (2 := lower).
  clear - inside. bound y.
Qed.
