// The arm's packets, its bus master and its safety rules.
#include "bench.h"

void the_vectors_are_read_and_written() {
  CHECK(crc16(reinterpret_cast<const uint8_t*>("123456789"), 9) == 0x29B1);
  const Bytes packet =
      hex("a6 07 01 01 44 33 22 11 01 00 d0 c0 b0 a0 02 01 02 00 00 00 00 00 00 00 08 00 04 00 00 "
          "00 00 00 00 00 00 00 00 00 00 01 00 01 03 02 00 00 00 00 00 00 00 00 00 00 00 00 00 00 "
          "00 00 16 5b");
  ArmCommand command;
  CHECK(decode(packet.data(), packet.size(), 7, command));
  CHECK(command.want == Want::Drive && command.permit == 0xA0B0C0D0 && command.goals[1] == 1024);

  Recorder uart;
  ServoBus bus(uart);
  const uint16_t goals[] = {2048, 1024};
  bus.sync_write(Roster{2, {1, 2}}, sts::kGoal, 2, goals);
  CHECK(uart.sent.back() == hex("ff ff fe 0a 83 2a 02 01 00 08 02 00 04 39"));
  bus.sync_read(Roster{6, {1, 2, 3, 4, 5, 6}}, 0xFF, sts::kFeedback, 2, 1);
  CHECK(uart.sent.back() == hex("ff ff fe 0a 82 38 02 01 02 03 04 05 06 26"));
  bus.access(command.request, 1);
  CHECK(uart.sent.back() == hex("ff ff 01 04 02 03 02 f3"));
  for (uint8_t byte : hex("ff ff 01 04 02 03 02 f3 ff ff ff 01 04 20 00 08 d2")) bus.receive(byte);
  CHECK(bus.done(0) && bus.reply(0).errors == 0x20 && sts::word_at(bus.reply(0).data) == 2048);
  CHECK(sts::signed_at(hex("f4 05").data(), 10) == -500);
}

void watching_writes_nothing_and_driving_needs_the_permit() {
  ArmBench bench;
  bench.echoing = true;
  bench.stream(50);
  bench.command.want = Want::Drive;
  bench.stream(50);
  CHECK(bench.writes == 0 && bench.state().answered == 3);
  CHECK(bench.state().servos[1].position == 2048);
  bench.want(Want::Drive);
  CHECK(bench.powered() && bench.position() == 2048 && bench.state().mode == Mode::Driving);
}

void goals_keep_to_the_range_and_the_slew() {
  ArmBench bench;
  bench.want(Want::Drive);
  bench.command.goals[0] = 4095;
  bench.command.goals[1] = 0;
  bench.stream(100);
  CHECK(bench.position(1) == 2048 + 300 && bench.position(2) == 2048 - 300);
  bench.stream(500);
  CHECK(bench.position(1) == 3000 && bench.position(2) == 1000);
}

void silence_holds_until_it_is_enabled_again() {
  ArmBench bench;
  bench.want(Want::Drive);
  bench.run(285);
  CHECK(bench.state().mode == Mode::Driving);
  bench.run(30);
  bench.command.goals[0] = 2500;
  bench.stream(500);
  CHECK(bench.state().mode == Mode::Holding && bench.state().cause == Cause::HostSilent);
  CHECK(bench.powered() && bench.position() == 2048);
  bench.command.want = Want::Release;
  bench.stream(50);
  CHECK(bench.powered());
  bench.want(Want::Drive);
  bench.stream(200);
  CHECK(bench.position() == 2500);
  bench.want(Want::Release);
  CHECK(!bench.powered(1) && !bench.powered(2) && bench.state().mode == Mode::Limp);
}

void old_repeated_foreign_and_damaged_commands_count_for_nothing() {
  ArmBench bench;
  bench.command.sequence = 65530;
  bench.want(Want::Drive);
  bench.stream(50);
  ArmCommand repeated = bench.command;
  repeated.goals[0] = 3000;
  ArmCommand old = repeated, next = repeated;
  old.sequence = 65535;
  ++next.sequence;
  ArmCommand other_host = next, other_robot = next, other_version = next;
  ++other_host.session;
  ++other_robot.robot_id;
  ++other_version.version;
  for (int n = 0; n < 28; ++n) {
    for (const ArmCommand& each : {repeated, old, other_host, other_robot, other_version}) {
      bench.deliver(each);
    }
    bench.arm.on_radio(bytes_of(next), sizeof next, bench.now);  // its CRC is wrong
    bench.run(10);
  }
  CHECK(bench.state().mode == Mode::Driving && bench.state().accepted == 10);
  bench.run(120);
  CHECK(bench.position() == 2048 && bench.state().mode == Mode::Holding);
}

void a_servo_outside_its_range_or_silent_keeps_the_torque_off() {
  ArmBench outside, silent;
  outside.memory[2][sts::kFeedback + 1] = 3;
  outside.want(Want::Drive);
  CHECK(outside.writes == 0 && outside.state().cause == Cause::OutOfRange);
  CHECK(outside.state().culprits == 2);
  silent.silent = 1;
  silent.want(Want::Drive);
  CHECK(silent.writes == 0 && silent.state().answered == 2);
}

void a_servo_that_falls_silent_makes_the_arm_hold() {
  ArmBench bench;
  bench.want(Want::Drive);
  bench.silent = 1;
  bench.stream(350);
  CHECK(bench.state().cause == Cause::ServoSilent && bench.state().culprits == 1);
  CHECK(bench.state().mode == Mode::Holding && bench.powered(2));
}

// Servo 1 is away for so long, and comes back limp at this position.
void dip(ArmBench& bench, int milliseconds, uint16_t fallen_to) {
  bench.silent = 1;
  bench.stream(milliseconds);
  bench.memory[1][sts::kTorque] = 0;
  copy_bytes(&bench.memory[1][sts::kFeedback], &fallen_to, 2);
  bench.silent = 0;
  bench.stream(100);
}

void a_servo_that_restarts_is_caught_only_if_it_is_back_soon_and_in_range() {
  for (int away = 30; away < 400; away += 10) {
    ArmBench bench;
    bench.want(Want::Drive);
    dip(bench, away, 1800);
    CHECK(bench.position() == 1800 && bench.powered(2));
    CHECK(bench.state().mode == Mode::Holding && bench.state().culprits == 1);
    CHECK(bench.powered() == (bench.state().cause == Cause::ServoRestarted));
    if (away < 280 || away > 300) CHECK(bench.powered() == (away < 280));
  }
  ArmBench outside;
  outside.want(Want::Drive);
  dip(outside, 100, 800);
  CHECK(!outside.powered() && outside.state().cause == Cause::ServoRestarted);
}

void a_servo_that_was_only_unheard_catches_up_within_the_slew() {
  ArmBench bench;
  bench.want(Want::Drive);
  bench.silent = 1;
  bench.stream(30);
  bench.command.goals[0] = 3000;
  bench.stream(150);
  bench.silent = 0;
  bench.stream(30);
  CHECK(bench.position() > 2048 && bench.position() <= 2048 + 90);
  bench.stream(400);
  CHECK(bench.position() == 3000 && bench.state().mode == Mode::Driving);
}

void a_request_is_carried_out_once_and_cannot_move_a_servo() {
  ArmBench bench;
  uint8_t number = 0;
  const auto write = [&](uint8_t id, uint8_t address, uint8_t size, uint8_t value) {
    bench.command.request = {++number, 1, id, address, size, {value}};
    bench.stream(50);
    CHECK(bench.state().answer.number == number);
    return bench.state().answer.outcome;
  };
  CHECK(write(1, 21, 1, 16) == Outcome::Done && bench.memory[1][21] == 16 && bench.writes == 1);
  CHECK(write(9, 21, 1, 16) == Outcome::Silent);
  for (uint8_t address : Bytes{5, 6, 33, 40, 42, 43, 44}) {
    CHECK(write(1, address, 1, 1) == Outcome::Refused);
  }
  CHECK(write(1, 41, 2, 0) == Outcome::Refused && write(0xFE, 21, 1, 0) == Outcome::Refused);
  bench.want(Want::Drive);
  CHECK(write(1, 9, 2, 0) == Outcome::Refused && write(1, 48, 2, 0) == Outcome::Done);
}

int main() {
  the_vectors_are_read_and_written();
  watching_writes_nothing_and_driving_needs_the_permit();
  goals_keep_to_the_range_and_the_slew();
  silence_holds_until_it_is_enabled_again();
  old_repeated_foreign_and_damaged_commands_count_for_nothing();
  a_servo_outside_its_range_or_silent_keeps_the_torque_off();
  a_servo_that_falls_silent_makes_the_arm_hold();
  a_servo_that_restarts_is_caught_only_if_it_is_back_soon_and_in_range();
  a_servo_that_was_only_unheard_catches_up_within_the_slew();
  a_request_is_carried_out_once_and_cannot_move_a_servo();
}
