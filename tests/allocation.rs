//! A step allocates nothing.

#[path = "suite/common/mod.rs"]
#[expect(dead_code, unused_imports, reason = "this program uses two of them")]
mod common;

use overfly::Random;
use overfly::flow::{Chart, Problem};
use overfly::ode::{Method, Stepper};

#[test]
fn steps_do_not_allocate() {
    let mut random = Random::new(0, 0);
    let problem =
        Problem::new(common::random_set(&mut random, 300, 3, 2).with_bias(), &[3]).unwrap();
    for (chart, reach) in
        [(Chart::Outputs, 1.0), (Chart::Logits, 1.0), (Chart::Split, 1.0), (Chart::Logits, 3000.0)]
    {
        let start: Vec<f64> =
            common::random_state(&problem, &mut random).iter().map(|z| z * reach).collect();
        let mut flow = problem.flow(chart, 0.1);
        let mut variables = flow.enter(&problem.position_of_logits(start)).unwrap();
        let mut stepper = Stepper::new(Method::Rk4, variables.len(), &());
        let mut step = || stepper.step(&mut flow, &0.0, &0.001, &mut variables).unwrap();
        step();
        assert_eq!(
            allocation_counter::measure(|| (0..10).for_each(|_| step())).count_total,
            0,
            "{chart:?}"
        );
    }
}
