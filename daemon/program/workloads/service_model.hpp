#pragma once

#include <map>
#include <string>
#include <vector>

#include "config/service.hpp"
#include "poolwatch/resource.hpp"
#include "poolwatch/server.hpp"
#include "workloads/permits.hpp"

namespace poolwatch::program {

/// Acts out the routes of the config, and holds the locks, permits and upstreams that they share.
class ServiceModel {
 public:
  /// `service` must outlive the model, and the model its handlers.
  ServiceModel(const config::Service& service, Policy policy);

  /// Takes the steps in order and answers "ok". They must be those of one of the service's routes.
  Server::AsyncHandler handler(const std::vector<config::Step>& steps);

 private:
  void add_resource_of(const config::Step& step);
  boost::asio::awaitable<Response> take_steps(const std::vector<config::Step>& steps, const Request& request);

  const config::Service& service_;
  Policy policy_;
  std::map<std::string, Permits> locks_;
  std::map<std::string, Permits> permits_;
  std::map<std::string, Resource> upstreams_;
};

}  // namespace poolwatch::program
