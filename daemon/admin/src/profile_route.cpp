#include "profile_route.hpp"

#include <map>
#include <utility>

#include "api.hpp"
#include "formats/block_profile.hpp"
#include "http/gzip.hpp"

namespace poolwatch::serving {

void ProfileRoute::answer(const Message& request, const SidePort::Reply& reply) {
  if (request.query("seconds"))
    throw HttpError(400, "this profile is cumulative and takes no seconds; subtract two with pprof's -base");
  const auto chosen =
      request.query("source") ? std::vector{chosen_source(request, sources_)} : sources_.samplers();
  std::map<std::string, sampling::Sampler::BlockedStacksReader> readers;
  for (const auto& sampler : chosen) readers[sampler->info().name] = sampler->blocked_stacks_reader();
  const auto write = [readers = std::move(readers), reply] {
    std::vector<formats::BlockedInSource> sources;
    sources.reserve(readers.size());
    for (const auto& [name, read] : readers) sources.push_back({name, read()});
    reply({.body = gzipped(formats::block_profile(sources, std::chrono::system_clock::now())),
           .content_type = "application/octet-stream"});
  };
  writer_.post(request.client_address, {.run = write, .drop = [reply] {
                                          reply(json_error(503, "too many profiles are asked for"));
                                        }});
}

}  // namespace poolwatch::serving
