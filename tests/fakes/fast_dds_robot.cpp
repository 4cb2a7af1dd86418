// A robot on Fast DDS, ROS 2's default middleware. It shares no code with Deixis: it writes and
// reads ROS's messages field by field with Fast CDR. It uses only 127.0.0.1, without multicast.
//
//   robot DOMAIN COLOUR.raw DEPTH.raw
//
// It publishes that 640x480 frame five times a second, and each line of its input on /speech.
// It prints a line of JSON for each message from Deixis, and ends when its input does.

#include <fastcdr/Cdr.h>
#include <fastdds/rtps/transport/UDPv4TransportDescriptor.h>
#include <fastrtps/utils/IPLocator.h>
#include <poll.h>
#include <unistd.h>

#include <chrono>
#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/SampleInfo.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <fstream>
#include <iostream>

using namespace eprosima::fastdds::dds;
using eprosima::fastcdr::Cdr;
using eprosima::fastcdr::FastBuffer;
namespace rtps = eprosima::fastrtps::rtps;
using Bytes = std::vector<uint8_t>;
using Fields = std::function<void(Cdr&)>;

constexpr uint32_t WIDTH = 640, HEIGHT = 480, LARGEST_BYTES = 1 << 20;

// A sample is the function that writes or reads its fields.
struct RosType : TopicDataType {
  explicit RosType(const std::string& name) {
    setName(name.c_str());
    m_typeSize = LARGEST_BYTES;
    m_isGetKeyDefined = false;
  }
  bool serialize(void* fields, rtps::SerializedPayload_t* payload) override {
    FastBuffer buffer(reinterpret_cast<char*>(payload->data), payload->max_size);
    Cdr cdr(buffer, Cdr::DEFAULT_ENDIAN, Cdr::DDS_CDR);
    cdr.serialize_encapsulation();
    (*static_cast<Fields*>(fields))(cdr);
    payload->encapsulation = CDR_LE;
    payload->length = cdr.getSerializedDataLength();
    return true;
  }
  bool deserialize(rtps::SerializedPayload_t* payload, void* fields) override {
    FastBuffer buffer(reinterpret_cast<char*>(payload->data), payload->length);
    Cdr cdr(buffer, Cdr::DEFAULT_ENDIAN, Cdr::DDS_CDR);
    cdr.read_encapsulation();
    (*static_cast<Fields*>(fields))(cdr);
    return true;
  }
  std::function<uint32_t()> getSerializedSizeProvider(void*) override {
    return [] { return LARGEST_BYTES; };
  }
  void* createData() override { return new Fields; }
  void deleteData(void* fields) override { delete static_cast<Fields*>(fields); }
  bool getKey(void*, rtps::InstanceHandle_t*, bool) override { return false; }
};

DomainParticipant* join(int domain) {
  auto udp = std::make_shared<eprosima::fastdds::rtps::UDPv4TransportDescriptor>();
  udp->interfaceWhiteList = {"127.0.0.1"};
  udp->maxInitialPeersRange = 16;
  DomainParticipantQos qos;
  qos.transport().use_builtin_transports = false;
  qos.transport().user_transports = {udp};
  rtps::Locator_t loopback;
  rtps::IPLocator::setIPv4(loopback, "127.0.0.1");
  qos.wire_protocol().builtin.metatrafficUnicastLocatorList.push_back(loopback);
  qos.wire_protocol().builtin.initialPeersList.push_back(loopback);
  return DomainParticipantFactory::get_instance()->create_participant(domain, qos);
}

Topic* topic(DomainParticipant* node, const std::string& name, const std::string& type) {
  if (node->find_type(type).empty()) TypeSupport(new RosType(type)).register_type(node);
  return node->create_topic("rt" + name, type, TOPIC_QOS_DEFAULT);
}

template <class Qos>
Qos as_in_ros(Qos qos) {
  qos.reliability().kind = RELIABLE_RELIABILITY_QOS;
  qos.durability().kind = VOLATILE_DURABILITY_QOS;
  qos.history().depth = 10;
  qos.endpoint().history_memory_policy = rtps::DYNAMIC_REUSABLE_MEMORY_MODE;
  qos.data_sharing().off();
  return qos;
}

template <class T>
T next(Cdr& cdr) {
  T value;
  cdr >> value;
  return value;
}

void print_header(Cdr& cdr) {
  int64_t seconds = next<int32_t>(cdr);
  std::cout << "\"stamp_ns\": " << seconds * 1000000000 + next<uint32_t>(cdr);
  std::cout << ", \"frame\": \"" << next<std::string>(cdr) << '"';
}

void print_point(Cdr& cdr) {
  print_header(cdr);
  for (auto axis : {"x", "y", "z"}) std::cout << ", \"" << axis << "\": " << next<double>(cdr);
}

void print_mask(Cdr& cdr) {
  print_header(cdr);
  std::cout << ", \"height\": " << next<uint32_t>(cdr);
  std::cout << ", \"width\": " << next<uint32_t>(cdr);
  std::cout << ", \"encoding\": \"" << next<std::string>(cdr) << '"';
  next<uint8_t>(cdr);   // is_bigendian
  next<uint32_t>(cdr);  // step
  Bytes levels = next<Bytes>(cdr);
  std::cout << ", \"area_px\": " << std::count(levels.begin(), levels.end(), 255);
}

void print_cloud(Cdr& cdr) {
  print_header(cdr);
  uint32_t height = next<uint32_t>(cdr), count = height * next<uint32_t>(cdr);
  std::map<std::string, uint32_t> offsets;
  for (uint32_t left = next<uint32_t>(cdr); left; left--) {
    std::string name = next<std::string>(cdr);
    uint32_t offset = next<uint32_t>(cdr);
    bool is_float32 = next<uint8_t>(cdr) == 7;
    if (next<uint32_t>(cdr) == 1 && is_float32) offsets[name] = offset;
  }
  next<bool>(cdr);  // is_bigendian
  uint32_t point_step = next<uint32_t>(cdr);
  next<uint32_t>(cdr);  // row_step
  Bytes data = next<Bytes>(cdr);
  for (auto [name, offset] : offsets) {
    double mean = 0;
    for (uint32_t n = 0; n < count; n++)
      mean += *reinterpret_cast<float*>(&data.at(n * point_step + offset)) / count;
    std::cout << ", \"" << name << "\": " << mean;
  }
}

Bytes contents(const char* path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

int main(int, char** arguments) {
  DomainParticipant* node = join(std::stoi(arguments[1]));
  Bytes colours = contents(arguments[2]), depths = contents(arguments[3]);
  const std::string IMAGE = "sensor_msgs::msg::dds_::Image_";
  const std::string STRING = "std_msgs::msg::dds_::String_";

  Publisher* publisher = node->create_publisher(PUBLISHER_QOS_DEFAULT);
  auto advertise = [&](const std::string& name, const std::string& type) {
    return publisher->create_datawriter(topic(node, name, type), as_in_ros(DataWriterQos()));
  };
  auto publish = [](DataWriter* writer, Fields fields) { writer->write(&fields); };
  DataWriter* colour = advertise("/camera/color/image_raw", IMAGE);
  DataWriter* depth = advertise("/camera/aligned_depth_to_color/image_raw", IMAGE);
  DataWriter* lens = advertise("/camera/color/camera_info", "sensor_msgs::msg::dds_::CameraInfo_");
  DataWriter* speech = advertise("/speech", STRING);

  Subscriber* subscriber = node->create_subscriber(SUBSCRIBER_QOS_DEFAULT);
  std::vector<std::pair<DataReader*, Fields>> readers;
  auto subscribe = [&](const std::string& name, const std::string& type, Fields print) {
    Topic* own = topic(node, "/deixis/" + name, type);
    readers.emplace_back(subscriber->create_datareader(own, as_in_ros(DataReaderQos())),
                         [=](Cdr& cdr) {
                           std::cout << "{\"topic\": \"" << name << "\", ";
                           print(cdr);
                           std::cout << "}" << std::endl;
                         });
  };
  auto print_text = [](Cdr& cdr) { std::cout << "\"data\": \"" << next<std::string>(cdr) << '"'; };
  subscribe("point", "geometry_msgs::msg::dds_::PointStamped_", print_point);
  subscribe("cloud", "sensor_msgs::msg::dds_::PointCloud2_", print_cloud);
  subscribe("mask", IMAGE, print_mask);
  subscribe("intent", STRING, print_text);
  subscribe("question", STRING, print_text);
  subscribe("object_id", "std_msgs::msg::dds_::Int32_",
            [](Cdr& cdr) { std::cout << "\"data\": " << next<int32_t>(cdr); });

  for (pollfd input{STDIN_FILENO, POLLIN, 0};;) {
    int64_t now_ns = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch())
                         .count();
    auto begin = [&](Cdr& cdr) -> Cdr& {
      cdr << int32_t(now_ns / 1000000000) << uint32_t(now_ns % 1000000000);
      return cdr << std::string("optical") << HEIGHT << WIDTH;
    };
    publish(colour, [&](Cdr& cdr) {
      begin(cdr) << std::string("rgb8") << uint8_t(0) << 3 * WIDTH << colours;
    });
    publish(depth, [&](Cdr& cdr) {
      begin(cdr) << std::string("16UC1") << uint8_t(0) << 2 * WIDTH << depths;
    });
    publish(lens, [&](Cdr& cdr) {
      begin(cdr) << std::string("plumb_bob") << std::vector<double>(5);
      cdr << std::array<double, 9>{500, 0, 319.5, 0, 500, 239.5, 0, 0, 1};
      cdr << std::array<double, 9>{1, 0, 0, 0, 1, 0, 0, 0, 1};
      cdr << std::array<double, 12>{500, 0, 319.5, 0, 0, 500, 239.5, 0, 0, 0, 1, 0};
      cdr << std::array<uint32_t, 6>{} << false;  // no binning, and no region of interest
    });
    SampleInfo info;
    for (auto& [reader, print] : readers)
      while (reader->take_next_sample(&print, &info) == ReturnCode_t::RETCODE_OK) continue;
    if (poll(&input, 1, 200) > 0) {
      std::string sentence;
      if (!std::getline(std::cin, sentence)) _exit(0);  // without a goodbye, as in a crash
      publish(speech, [&](Cdr& cdr) { cdr << sentence; });
    }
  }
}
