// The stock packets, the dongle and the Ouro robot.
#include "bench.h"

const Bytes kEnabled =
    hex("aa 55 14 c5 07 01 01 dc 05 dc 05 dc 05 dc 05 dc 05 dc 05 dc 05 dc 05 c2");
const Bytes kDisabled =
    hex("aa 55 14 c5 07 01 00 dc 05 dc 05 dc 05 dc 05 dc 05 dc 05 dc 05 dc 05 c3");
const Bytes kReport =
    hex("aa 55 26 7e 07 02 01 e8 03 00 00 00 00 00 00 00 20 00 00 00 00 00 00 00 00 00 00 00 20 "
        "00 00 00 00 00 00 f4 01 e8 1c 00 01 91");

void the_vectors_are_read_and_written() {
  Recorder serial, radio;
  Dongle dongle(7, serial, radio);
  for (const Bytes& frame : {kEnabled, kDisabled}) {
    for (uint8_t byte : frame) dongle.on_serial(byte);
    Command command;
    CHECK(decode(radio.sent.back().data(), radio.sent.back().size(), 7, command));
    CHECK(command.sequence == 1 && command.flags == (frame == kEnabled));
    CHECK(command.pulse_us[0] == 1500 && command.pulse_us[7] == 1500);
  }
  const ImuSample flat = {{0, 0, 8192, 0, 0, 0}};
  const Telemetry telemetry = {kTelemetryMagic, 7, 2, 1, 1000, flat, flat, 500, 7400, 0, kLive};
  dongle.on_radio(bytes_of(telemetry), sizeof telemetry);
  CHECK(serial.sent == std::vector<Bytes>{kReport});
}

void the_dongle_relays_only_its_own_robot_and_each_way_only_one_kind() {
  Recorder serial, radio;
  Dongle other(8, serial, radio), own(7, serial, radio);
  for (uint8_t byte : kEnabled) other.on_serial(byte);
  other.on_radio(&kReport[3], sizeof(Telemetry));
  for (uint8_t byte : kReport) own.on_serial(byte);
  own.on_radio(&kEnabled[3], sizeof(Command));
  CHECK(serial.sent.empty() && radio.sent.empty());
}

void the_robot_reports_its_sensors() {
  RobotBench bench;
  bench.run(10);
  CHECK(bench.status() == kTimedOut && bench.pulses[0] == 0);
  bench.command(1500);
  bench.latch = true;
  bench.run(20);
  const Telemetry telemetry = bench.radio.last<Telemetry>();
  CHECK(telemetry.sequence == 2 && telemetry.echo == 1 && telemetry.status == kLive);
  CHECK(telemetry.mid.axes[2] == 8192 && telemetry.head.axes[2] == 8192 && telemetry.latch == 1);
  CHECK(telemetry.current_ma == 500 && telemetry.battery_mv == 7399);
  bench.rail = hex("1f 40");
  bench.run(10);
  CHECK(bench.status() == (kLive | kRailLow));
}

void pulses_are_clamped_and_slewed() {
  RobotBench bench;
  bench.command(1500);
  bench.run(5);
  bench.command(60000);
  bench.run(50);
  CHECK(bench.pulses[3] == 1500 + 320);
  bench.run(200);
  CHECK(bench.pulses[3] == 2500);
  bench.command(1500, 0);
  bench.run(5);
  CHECK(bench.pulses[3] == 0);
}

void silence_makes_it_limp_and_only_its_own_commands_end_the_silence() {
  RobotBench bench;
  ArmCommand for_an_arm = ArmBench().command;
  seal(for_an_arm);
  bench.command(1500);
  bench.run(295);
  bench.command(1500, kEnabledFlag, 8);
  bench.robot.on_radio(bytes_of(for_an_arm), sizeof for_an_arm, bench.now);
  CHECK(bench.pulses[0] == 1500);
  bench.run(15);
  CHECK(bench.pulses[0] == 0 && bench.status() == kTimedOut);
}

void a_low_battery_is_limp_for_good_and_then_asleep() {
  RobotBench bench;
  const auto drive = [&](uint16_t pin_mv, int milliseconds) {
    bench.pin_mv = pin_mv;
    for (; milliseconds > 0; milliseconds -= 100) bench.command(1500), bench.run(100);
  };
  drive(0, 3000);  // no pack
  drive(1836, 500);
  drive(1600, 1900);
  drive(1836, 500);
  CHECK(bench.status() == kLive);
  drive(1600, 2300);
  drive(1836, 29000);
  CHECK(bench.status() == kLowBattery && bench.pulses[0] == 0 && !bench.asleep);
  drive(1836, 1000);
  const size_t reports = bench.radio.sent.size();
  drive(1836, 1000);
  CHECK(bench.asleep && bench.radio.sent.size() == reports);
}

void a_loose_chip_is_flagged_and_retried_twice_a_second() {
  RobotBench bench;
  bench.run(1000);
  bench.loose = kHeadImuAddress;
  bench.recoveries = 0;
  bench.run(1000);
  CHECK(bench.status() == (kTimedOut | kHeadImuSilent) && bench.recoveries == 2);
  CHECK(bench.radio.last<Telemetry>().head.axes[2] == 8192);
  bench.loose = 0;
  bench.run(510);
  CHECK(bench.status() == kTimedOut);
}

int main() {
  the_vectors_are_read_and_written();
  the_dongle_relays_only_its_own_robot_and_each_way_only_one_kind();
  the_robot_reports_its_sensors();
  pulses_are_clamped_and_slewed();
  silence_makes_it_limp_and_only_its_own_commands_end_the_silence();
  a_low_battery_is_limp_for_good_and_then_asleep();
  a_loose_chip_is_flagged_and_retried_twice_a_second();
}
