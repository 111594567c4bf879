/* Showing a plan's launches to the caller. */
#include "base/structs.h"
#include "opencl/host.h"

nnpool_status nnpool_opencl_plan_launch(const nnpool_opencl_plan *plan, int32_t index,
                                        nnpool_opencl_launch *launch, nnpool_error *error) {
    if (!plan)
        return INVALID("plan", "is NULL");
    if (!launch)
        return INVALID("launch", "is NULL");
    nnpool_opencl_launch ours;
    TRY(nnpool_adopt_struct(&ours, sizeof ours, launch, error));
    if (index < 0 || index >= plan->launch.passes)
        return INVALID("index", "the plan has no launch with this index");
    ours.group_items = (uint32_t)plan->launch.pass[index].group;
    ours.items = plan->launch.pass[index].items;
    ours.item_loads = plan->launch.pass[index].loads;
    fill_their_struct(launch, &ours, sizeof ours);
    return NNPOOL_OK;
}
