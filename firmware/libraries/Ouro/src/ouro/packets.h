// The four packets of the link. ulna_hardware/ouro/packets.py is the host's side of this file.
#pragma once
#include "basics.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "packets are copied as they lie");

namespace ouro {

// Every packet begins with one of these, then the robot's ID.
constexpr uint8_t kCommandMagic = 0xC5;
constexpr uint8_t kTelemetryMagic = 0x7E;
constexpr uint8_t kArmCommandMagic = 0xA6;
constexpr uint8_t kArmStateMagic = 0x6A;
constexpr size_t kMaxPacket = 250;  // ESP-NOW's limit
constexpr size_t kServos = 8;

// The stock pair.

constexpr uint8_t kEnabledFlag = 1;

struct __attribute__((packed)) Command {
  uint8_t magic, robot_id, sequence, flags;
  uint16_t pulse_us[kServos];
};

enum Status : uint8_t {
  kLive = 1,
  kLowBattery = 2,
  kTimedOut = 4,
  kRailLow = 8,
  kMidImuSilent = 16,
  kHeadImuSilent = 32,
  kCurrentSilent = 64,
};

struct __attribute__((packed)) ImuSample {
  int16_t axes[6];  // ax ay az at 8192 a g, then gx gy gz at 32.768 a degree a second
};

struct __attribute__((packed)) Telemetry {
  uint8_t magic, robot_id, sequence, echo;
  uint32_t clock_ms;
  ImuSample mid, head;
  int16_t current_ma;
  uint16_t battery_mv;
  uint8_t latch, status;
};

// The arm's pair. In every version the third byte is the version and the last two are the CRC.

constexpr uint8_t kArmVersion = 1;
constexpr size_t kMinArmPacket = 5;
constexpr size_t kMaxRegisters = 16;

enum class Want : uint8_t { Watch, Drive, Release };
enum class Mode : uint8_t { Untouched, Limp, Driving, Holding };
enum class Cause : uint8_t {
  None, Asked, HostSilent, ServoSilent, OutOfRange, ServoRestarted, ServoCutOut
};
enum class Outcome : uint8_t { Done, Silent, Refused };

// One register access. It is repeated in every command until answered, and carried out once.
struct __attribute__((packed)) Request {
  uint8_t number;  // 0: none
  uint8_t is_write, servo_id, address, size;
  uint8_t data[kMaxRegisters];
};

struct __attribute__((packed)) Answer {
  uint8_t number;
  Outcome outcome;
  uint8_t errors;
  uint8_t data[kMaxRegisters];
};

struct __attribute__((packed)) ArmCommand {
  uint8_t magic, robot_id, version;
  Want want;
  uint32_t session;  // drawn by the host when it connects
  uint16_t sequence;
  uint32_t permit;  // Drive and Release count only with the board's present permit
  uint8_t servo_count;
  uint8_t servo_ids[kServos];
  uint16_t goals[kServos];
  Request request;
  uint16_t crc;
};

struct __attribute__((packed)) ServoSample {
  int16_t position, speed, load;  // ticks, ticks a second, thousandths of full drive
  uint8_t decivolts, celsius, errors;
};

struct __attribute__((packed)) ArmState {
  uint8_t magic, robot_id, version;
  Mode mode;
  uint32_t boot;  // drawn by the board when it starts
  uint16_t sequence;
  uint32_t permit;
  Cause cause;       // why the permit last changed
  uint8_t culprits;  // a bit for each servo that was the cause
  uint32_t session;
  uint16_t echo;            // the newest command when the servos were read
  uint32_t command_age_us;  // and how long before that it had arrived
  uint16_t accepted;        // commands of this session so far
  uint8_t answered;         // a bit for each servo whose sample is of this cycle
  ServoSample servos[kServos];
  Answer answer;
  uint16_t crc;
};

static_assert(sizeof(Command) == 20 && sizeof(Telemetry) == 38, "the stock layout");
static_assert(sizeof(ArmCommand) == 62 && sizeof(ArmState) == 122, "a new layout is a new version");
static_assert(sizeof(ArmCommand) <= 64, "a stock dongle skips a frame of up to 64 bytes whole");

// CRC-16/CCITT-FALSE.
inline uint16_t crc16(const uint8_t* data, size_t size) {
  uint16_t crc = 0xFFFF;
  for (size_t i = 0; i < size; ++i) {
    crc ^= static_cast<uint16_t>(data[i] << 8);
    for (int n = 0; n < 8; ++n) {
      crc = static_cast<uint16_t>(crc & 0x8000 ? crc << 1 ^ 0x1021 : crc << 1);
    }
  }
  return crc;
}

// Whether a packet of this size may begin with this byte.
inline bool plausible(uint8_t magic, size_t size) {
  switch (magic) {
    case kCommandMagic: return size == sizeof(Command);
    case kTelemetryMagic: return size == sizeof(Telemetry);
    case kArmCommandMagic:
    case kArmStateMagic: return size >= kMinArmPacket && size <= kMaxPacket;
    default: return false;
  }
}

// Whether these bytes are a whole packet, of any robot and any version.
inline bool intact(const uint8_t* data, size_t size) {
  if (size == 0 || !plausible(data[0], size)) return false;
  if (data[0] == kCommandMagic || data[0] == kTelemetryMagic) return true;
  return crc16(data, size - 2) == (data[size - 2] | data[size - 1] << 8);
}

template <typename Packet>
bool unpack(const uint8_t* data, size_t size, uint8_t magic, uint8_t robot_id, Packet& packet) {
  if (size != sizeof packet || data[0] != magic || data[1] != robot_id) return false;
  if (!intact(data, size)) return false;
  copy_bytes(&packet, data, size);
  return true;
}

inline bool decode(const uint8_t* data, size_t size, uint8_t robot_id, Command& command) {
  return unpack(data, size, kCommandMagic, robot_id, command);
}

inline bool decode(const uint8_t* data, size_t size, uint8_t robot_id, ArmCommand& command) {
  return unpack(data, size, kArmCommandMagic, robot_id, command) &&
         command.version == kArmVersion && command.want <= Want::Release &&
         command.servo_count <= kServos && command.request.size <= kMaxRegisters;
}

template <typename Packet>
const uint8_t* bytes_of(const Packet& packet) {
  return reinterpret_cast<const uint8_t*>(&packet);
}

template <typename ArmPacket>
void seal(ArmPacket& packet) {
  packet.crc = crc16(bytes_of(packet), sizeof packet - 2);
}

}  // namespace ouro
