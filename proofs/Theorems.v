(* The theorems that overfly relies on, for any number of samples and features.

   Equation numbers are Tsygvintsev's. A vector is a function of its index, from 0. A curve is a
   function of time as well, and is asked to solve its equation only from time 0 to a horizon. *)
Require Import Reals Lra Lia.
From Coquelicot Require Import Coquelicot.

Module Theorems.
Local Open Scope R_scope.

(** * Finite sums *)

Fixpoint sum (n : nat) (a : nat -> R) : R :=
  match n with
  | O => 0
  | S m => sum m a + a m
  end.

Notation "'\sum_(' i < n ) a" := (sum n (fun i => a))
  (at level 41, a at level 41, i name, n at level 50).

Lemma sum_ext n a b : (forall i, (i < n)%nat -> a i = b i) -> sum n a = sum n b.
Proof. induction n; intro same; simpl; [| rewrite IHn, same]; auto. Qed.

Lemma sum_zero n a : (forall i, (i < n)%nat -> a i = 0) -> sum n a = 0.
Proof. induction n; intro zero; simpl; [| rewrite IHn, zero]; auto; ring. Qed.

Lemma sum_plus n a b : \sum_(i < n) (a i + b i) = sum n a + sum n b.
Proof. induction n; simpl; [| rewrite IHn]; ring. Qed.

Lemma sum_scale n c a : c * sum n a = \sum_(i < n) c * a i.
Proof. induction n; simpl; [| rewrite <- IHn]; ring. Qed.

Lemma sum_combine n c a b : \sum_(i < n) (a i - c * b i) = sum n a - c * sum n b.
Proof. induction n; simpl; [| rewrite IHn]; ring. Qed.

Lemma sum_squares n a : 0 <= \sum_(i < n) a i * a i.
Proof. induction n; simpl; nra. Qed.

(* x . (A y) = y . (A^T x) *)
Lemma transpose m n (A : nat -> nat -> R) x y :
  \sum_(i < m) x i * (\sum_(j < n) A i j * y j) = \sum_(j < n) y j * (\sum_(i < m) A i j * x i).
Proof.
  induction m; simpl.
  - symmetry. apply sum_zero. intros. ring.
  - rewrite IHm, sum_scale, <- sum_plus. apply sum_ext. intros. ring.
Qed.

(** * Calculus *)

(* Coquelicot states its equations in structures over R, which ring does not see through. *)
Ltac algebra := cbv beta; match goal with |- ?a = ?b => change (a = b :> R) end; ring.

Lemma derive_as (x : R -> R) t (rate other : R) :
  is_derive x t rate -> rate = other -> is_derive x t other.
Proof. now intros ? <-. Qed.

Lemma derive_product (x y : R -> R) t (x' y' : R) :
  is_derive x t x' -> is_derive y t y' -> is_derive (fun s => x s * y s) t (x' * y t + x t * y').
Proof. intros. now apply Derive.is_derive_mult. Qed.

Lemma derive_sum n (x : R -> nat -> R) rate t :
  (forall i, (i < n)%nat -> is_derive (fun s => x s i) t (rate i)) ->
  is_derive (fun s => sum n (x s)) t (sum n rate).
Proof.
  induction n; intro each; simpl; [apply @is_derive_const | apply @is_derive_plus; auto].
Qed.

Lemma mean_value (x rate : R -> R) a b :
  a <= b -> (forall t, a <= t <= b -> is_derive x t (rate t)) ->
  exists t, a <= t <= b /\ x b - x a = rate t * (b - a).
Proof.
  intros [less | <-] moves; [| exists a; lra].
  destruct (MVT_cor2 x rate a b less) as [t found]; [| exists t; lra].
  intros. now apply is_derive_Reals, moves.
Qed.

Definition decays (rate horizon : R) (x : R -> R) :=
  forall t, 0 <= t <= horizon -> x t = x 0 * exp (- rate * t).

Definition is_kept (horizon : R) (x : R -> R) := forall t, 0 <= t <= horizon -> x t = x 0.

Lemma linear_equation rate horizon (x : R -> R) :
  (forall t, 0 <= t <= horizon -> is_derive x t (- rate * x t)) -> decays rate horizon x.
Proof.
  intros moves t during.
  destruct (mean_value (fun s => x s * exp (rate * s)) (fun _ => 0) 0 t) as [_ [_ same]]; [lra | |].
  - intros s before. eapply derive_as.
    + apply derive_product; [apply moves; lra | auto_derive; [trivial | reflexivity]].
    + algebra.
  - rewrite Rmult_0_r, exp_0 in same. replace (x 0) with (x t * exp (rate * t)) by lra.
    rewrite Rmult_assoc, <- exp_plus. replace (rate * t + - rate * t) with 0 by ring.
    rewrite exp_0. ring.
Qed.

Lemma no_decay horizon x : decays 0 horizon x -> is_kept horizon x.
Proof. intros law t during. rewrite (law t during), Ropp_0, Rmult_0_l, exp_0. ring. Qed.

(* If x' = g - rate x, and g is orthogonal to v, then v . x decays at that rate. *)
Lemma orthogonal_force n v (x g : R -> nat -> R) rate horizon :
  (forall t i, 0 <= t <= horizon -> (i < n)%nat ->
     is_derive (fun s => x s i) t (g t i - rate * x t i)) ->
  (forall t, \sum_(i < n) v i * g t i = 0) ->
  decays rate horizon (fun t => \sum_(i < n) v i * x t i).
Proof.
  intros moves orthogonal. apply linear_equation. intros t during. eapply derive_as.
  - apply (derive_sum n (fun s i => v i * x s i) (fun i => v i * g t i - rate * (v i * x t i))).
    intros i inside. eapply derive_as; [apply is_derive_scal, moves; assumption | algebra].
  - rewrite sum_combine, orthogonal. ring.
Qed.

Definition logit m := ln (m / (1 - m)).

Lemma derive_logit (m : R -> R) t rate :
  0 < m t < 1 -> is_derive m t (m t * (1 - m t) * rate) -> is_derive (fun s => logit (m s)) t rate.
Proof.
  intros inside moves. apply derive_as with (m t * (1 - m t) * rate * / (m t * (1 - m t))).
  - apply (is_derive_comp logit m); [| exact moves]. unfold logit. auto_derive.
    + repeat split; [lra | apply Rdiv_lt_0_compat; lra].
    + field. lra.
  - field. lra.
Qed.

(** * One first-layer unit

   D f i is feature f of sample i. The signal T t i is what the backward pass hands to the unit for
   sample i. Nothing is assumed of it, so the theorems hold at any depth and under any loss. *)

Section Unit.
Variables (n N : nat) (D : nat -> nat -> R) (horizon : R).

Definition D_times (x : nat -> R) f := \sum_(i < N) D f i * x i.
Definition D_transposed_times (y : nat -> R) i := \sum_(f < n) D f i * y f.
Definition G_times x := D_transposed_times (D_times x).

Definition in_kernel C := forall f, (f < n)%nat -> D_times C f = 0.

(* (2.12): the first integral of C, in the logits and in the outputs. *)
Definition H (C z : nat -> R) := \sum_(i < N) C i * z i.
Definition integral (C M : nat -> R) := H C (fun i => logit (M i)).

(* z' = G T - decay z - k (z - D^T c), with a weight decay, and an observer whose fit is c. *)
Definition solves_in_logits decay k (T c z : R -> nat -> R) :=
  forall t i, 0 <= t <= horizon -> (i < N)%nat ->
  is_derive (fun s => z s i) t
    (G_times (T t) i - decay * z t i - k * (z t i - D_transposed_times (c t) i)).

(* (2.19) with (2.23): M' = W (G T - k (logit M - D^T c)), inside the unit cube. *)
Definition solves_observer k (T c M : R -> nat -> R) :=
  forall t i, 0 <= t <= horizon -> (i < N)%nat ->
  0 < M t i < 1 /\
  is_derive (fun s => M s i) t
    (M t i * (1 - M t i) * (G_times (T t) i - k * (logit (M t i) - D_transposed_times (c t) i))).

(* (3.6) and (4.10): M' = W G T, inside the unit cube. *)
Definition solves_generalised (T M : R -> nat -> R) :=
  forall t i, 0 <= t <= horizon -> (i < N)%nat ->
  0 < M t i < 1 /\ is_derive (fun s => M s i) t (M t i * (1 - M t i) * G_times (T t) i).

(* (2.11): the same for a perceptron with the targets p, whose signal is W (p - M). *)
Definition perceptron_signal (p M : nat -> R) i := M i * (1 - M i) * (p i - M i).
Definition solves_2_11 p M := solves_generalised (fun t => perceptron_signal p (M t)) M.

Lemma kernel_is_orthogonal C y : in_kernel C -> H C (D_transposed_times y) = 0.
Proof.
  intro kernel. unfold H, D_transposed_times. rewrite (transpose N n (fun i f => D f i)).
  apply sum_zero. intros f inside. fold (D_times C f). rewrite kernel by assumption. ring.
Qed.

(* Theorems 2.1 and 2.2 for every model and any fit: H(t) = H(0) e^(-(k + decay) t). *)
Theorem integrals_in_logits decay k T c z C :
  in_kernel C -> solves_in_logits decay k T c z ->
  decays (k + decay) horizon (fun t => H C (z t)).
Proof.
  intros kernel solves.
  apply orthogonal_force with (g := fun t i => G_times (T t) i + k * D_transposed_times (c t) i).
  - intros t i during inside. eapply derive_as; [now apply solves | algebra].
  - intro t. transitivity (H C (G_times (T t)) + k * H C (D_transposed_times (c t))).
    + unfold H. rewrite sum_scale, <- sum_plus. apply sum_ext. intros. ring.
    + unfold G_times. rewrite !kernel_is_orthogonal by assumption. ring.
Qed.

(* Theorem 2.2: H(t) = H(0) e^(-kt) along the observer. *)
Theorem decay_law k T c M C :
  in_kernel C -> solves_observer k T c M -> decays k horizon (fun t => integral C (M t)).
Proof.
  intros kernel solves. rewrite <- (Rplus_0_r k).
  apply (integrals_in_logits 0 k T c (fun t i => logit (M t i))); [assumption |].
  intros t i during inside. destruct (solves t i during inside) as [cube moves].
  eapply derive_as; [apply (derive_logit (fun s => M s i)); eassumption | algebra].
Qed.

(* (2.18) and (2.25): r(t) = r(0) e^(-kt), where r is the length of m integrals. *)
Definition r m (C : nat -> nat -> R) M := sqrt (\sum_(a < m) integral (C a) M * integral (C a) M).

Theorem distance_decays k T c M m C :
  (forall a, (a < m)%nat -> in_kernel (C a)) -> solves_observer k T c M ->
  decays k horizon (fun t => r m C (M t)).
Proof.
  intros kernel solves t during. unfold r. pose proof (exp_pos (- k * t)).
  rewrite <- (sqrt_square (exp (- k * t))), Rmult_comm, <- sqrt_mult_alt, sum_scale by nra.
  f_equal. apply sum_ext. intros a inside.
  rewrite (decay_law k T c M (C a) (kernel a inside) solves t during). ring.
Qed.

(* Theorems 3.1 and 4.1: the sum of C_i logit M_i is constant, at any depth. *)
Theorem first_integrals T M C :
  in_kernel C -> solves_generalised T M -> is_kept horizon (fun t => integral C (M t)).
Proof.
  intros kernel solves. apply no_decay, (decay_law 0 T (fun _ _ => 0)); [assumption |].
  intros t i during inside. destruct (solves t i during inside) as [cube moves].
  split; [assumption |]. eapply derive_as; [exact moves | algebra].
Qed.

(* Theorem 2.1. *)
Corollary first_integrals_of_2_11 p M C :
  in_kernel C -> solves_2_11 p M -> is_kept horizon (fun t => integral C (M t)).
Proof. apply first_integrals. Qed.

(* (2.5) *)
Definition E (p M : nat -> R) := \sum_(i < N) (p i - M i) ^ 2 / 2.

(* Lemma 2.3: E' = -|D T|^2, where D T is minus the gradient in the weights. *)
Theorem lyapunov p M t :
  solves_2_11 p M -> 0 <= t <= horizon ->
  let descent := D_times (perceptron_signal p (M t)) in
  is_derive (fun s => E p (M s)) t (- (\sum_(f < n) descent f * descent f)).
Proof.
  intros solves during descent. set (T := perceptron_signal p (M t)). eapply derive_as.
  - apply (derive_sum N (fun s i => (p i - M s i) ^ 2 / 2) (fun i => -1 * (T i * G_times T i))).
    intros i inside. destruct (solves t i during inside) as [_ moves]. fold T in moves.
    apply derive_as with (M t i * (1 - M t i) * G_times T i * (M t i - p i)).
    + apply (is_derive_comp (fun m => (p i - m) ^ 2 / 2) (fun s => M s i)); [| exact moves].
      auto_derive; [trivial | field].
    + generalize (G_times T i). intro. unfold T, perceptron_signal. ring.
  - rewrite <- sum_scale. unfold G_times, D_transposed_times.
    rewrite (transpose N n (fun i f => D f i)). unfold descent, D_times, T. ring.
Qed.

Corollary cost_never_rises p M a b :
  solves_2_11 p M -> 0 <= a <= b -> b <= horizon -> E p (M b) <= E p (M a).
Proof.
  intros solves order during. set (descent t := D_times (perceptron_signal p (M t))).
  destruct (mean_value (fun s => E p (M s)) (fun t => - (\sum_(f < n) descent t f * descent t f)) a b)
    as [t [_ change]]; [lra | intros; apply lyapunov; [assumption | lra] |].
  pose proof (sum_squares n (descent t)). nra.
Qed.

(* The gradient system in the unit's weights: w' = D T - decay w. *)
Definition solves_in_weights decay (T w : R -> nat -> R) :=
  forall t f, 0 <= t <= horizon -> (f < n)%nat ->
  is_derive (fun s => w s f) t (D_times (T t) f - decay * w t f).

Definition in_null_space v := forall i, (i < N)%nat -> D_transposed_times v i = 0.

Theorem null_space_law decay T w v :
  in_null_space v -> solves_in_weights decay T w ->
  decays decay horizon (fun t => \sum_(f < n) v f * w t f).
Proof.
  intros null solves. apply orthogonal_force with (1 := solves).
  intro t. unfold D_times. rewrite transpose. apply sum_zero. intros i inside.
  fold (D_transposed_times v i). rewrite null by assumption. ring.
Qed.

End Unit.

(** * The last layer under the cross-entropy

   w t o is the weight of output o on one input, which is x t i for sample i. The logits z are any.
   The factor is 1 for a sum, and 1/N for a mean. *)

Section Softmax.
Variables (N outputs : nat) (factor decay horizon : R) (p : nat -> nat -> R).
Variables (z : R -> nat -> nat -> R) (x w : R -> nat -> R).

Definition softmax (logits : nat -> R) o := exp (logits o) / (\sum_(j < outputs) exp (logits j)).
Definition softmax_signal t o i := p i o - sum outputs (p i) * softmax (z t i) o.

Lemma shares_sum_to_one logits : (0 < outputs)%nat -> sum outputs (softmax logits) = 1.
Proof.
  intro some. unfold softmax. set (total := \sum_(j < outputs) exp (logits j)).
  assert (0 < total).
  { unfold total. clear total. induction some as [| m]; simpl;
      [pose proof (exp_pos (logits O)) | pose proof (exp_pos (logits m))]; lra. }
  transitivity (/ total * total); [| field; lra].
  unfold total at 3. rewrite sum_scale. apply sum_ext. intros. field. lra.
Qed.

Theorem softmax_sum_law :
  (0 < outputs)%nat ->
  (forall t o, 0 <= t <= horizon -> (o < outputs)%nat ->
     is_derive (fun s => w s o) t
       ((\sum_(i < N) softmax_signal t o i * (factor * x t i)) - decay * w t o)) ->
  decays decay horizon (fun t => \sum_(o < outputs) 1 * w t o).
Proof.
  intros some solves. apply orthogonal_force with (1 := solves).
  intro t. rewrite transpose. apply sum_zero. intros i _.
  rewrite (sum_ext _ _ (fun o => softmax_signal t o i)) by (intros; ring).
  unfold softmax_signal. rewrite sum_combine, shares_sum_to_one by assumption. ring.
Qed.

End Softmax.

(** * Two hidden units whose outputs are one slope times their logits

   That is a ReLU unit paired with itself, with any slope at the kink, or any two identity units.
   A t a i is the layer's input a, and U t o i the signal of unit o above it, for sample i. *)

Section Balance.
Variables (N inputs above : nat) (decay horizon : R).
Variables (A U : R -> nat -> nat -> R) (slope : R -> nat -> R).

Definition unit_logit (w_in : R -> nat -> R) t i := \sum_(a < inputs) A t a i * w_in t a.
Definition pulled_back (w_out : R -> nat -> R) t i := \sum_(o < above) U t o i * w_out t o.

Definition unit_descends (w_in w_out : R -> nat -> R) :=
  forall t, 0 <= t <= horizon ->
  (forall a, (a < inputs)%nat -> is_derive (fun s => w_in s a) t
     ((\sum_(i < N) A t a i * (slope t i * pulled_back w_out t i)) - decay * w_in t a)) /\
  (forall o, (o < above)%nat -> is_derive (fun s => w_out s o) t
     ((\sum_(i < N) U t o i * (slope t i * unit_logit w_in t i)) - decay * w_out t o)).

Lemma derive_dot m (x y : R -> nat -> R) g h t :
  (forall a, (a < m)%nat -> is_derive (fun s => x s a) t (g a - decay * x t a)) ->
  (forall a, (a < m)%nat -> is_derive (fun s => y s a) t (h a - decay * y t a)) ->
  is_derive (fun s => \sum_(a < m) x s a * y s a) t
    ((\sum_(a < m) y t a * g a) + (\sum_(a < m) x t a * h a)
     - 2 * decay * (\sum_(a < m) x t a * y t a)).
Proof.
  intros x_moves y_moves. rewrite <- sum_plus, <- sum_combine.
  apply (derive_sum m (fun s a => x s a * y s a)). intros a inside.
  eapply derive_as; [apply derive_product; auto | algebra].
Qed.

Lemma sides_agree w_in w_out t :
  \sum_(a < inputs) w_in t a * (\sum_(i < N) A t a i * (slope t i * pulled_back w_out t i)) =
  \sum_(o < above) w_out t o * (\sum_(i < N) U t o i * (slope t i * unit_logit w_in t i)).
Proof.
  rewrite (transpose inputs), (transpose above). apply sum_ext. intros i _.
  fold (unit_logit w_in t i) (pulled_back w_out t i). ring.
Qed.

Theorem balance_law u_in u_out v_in v_out :
  unit_descends u_in u_out -> unit_descends v_in v_out ->
  decays (2 * decay) horizon (fun t =>
    (\sum_(a < inputs) u_in t a * v_in t a) - (\sum_(o < above) u_out t o * v_out t o)).
Proof.
  intros u v. apply linear_equation. intros t during.
  destruct (u t during) as [u_in_moves u_out_moves], (v t during) as [v_in_moves v_out_moves].
  eapply derive_as.
  - apply @is_derive_minus.
    + exact (derive_dot _ _ _ _ _ _ u_in_moves v_in_moves).
    + exact (derive_dot _ _ _ _ _ _ u_out_moves v_out_moves).
  - cbv beta. rewrite !sides_agree. unfold minus, plus, opp. simpl. ring.
Qed.

End Balance.
End Theorems.
